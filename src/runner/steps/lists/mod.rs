//! Reads a list whole: every row that it has, drawn or not, on each of its pages.

pub mod members;
mod pages;
pub(super) mod virtual_rows;

pub(super) use pages::read_list;
