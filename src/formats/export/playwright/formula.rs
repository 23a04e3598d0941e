//! Writes the expression of a `compute` step in JavaScript.

use itertools::Itertools;
use minijinja::machinery::ast::{
    BinOp, BinOpKind, CallArg, CompareOpKind, Expr as Node, UnaryOpKind,
};

use super::expressions::ExpressionWriter;
use super::javascript::{object, quote};
use crate::template::Formula;

/// The filters and the tests that the helper `jinja` knows.
const KNOWN_FUNCTIONS: &str = "abs count default defined endingwith eq even first float ge gt in int join last le \
    length list lower lt map max min ne none number odd reject rejectattr replace reverse round select \
    selectattr sort split startingwith string sum trim unique upper";

pub fn formula(writer: &mut ExpressionWriter, formula: &Formula) -> String {
    translate(writer, &formula.tree()).unwrap_or_else(|| {
        writer.leave_out(format!(
            "`compute: {formula}`, which the test fails at until you write it in JavaScript"
        ));
        format!(
            "expect(false, {}).toBe(true)",
            quote(&format!("write this in JavaScript: {formula}"))
        )
    })
}

/// Returns `None` for what has no counterpart.
fn translate(writer: &mut ExpressionWriter, node: &Node) -> Option<String> {
    let mut write = |node: &Node| translate(writer, node);
    let code = match node {
        Node::Var(variable) => writer.name(variable.id),
        Node::Const(constant) => serde_json::to_string(&constant.value).ok()?,
        Node::List(list) => format!(
            "[{}]",
            list.items
                .iter()
                .map(write)
                .collect::<Option<Vec<_>>>()?
                .join(", ")
        ),
        Node::Map(map) => {
            let mut fields = Vec::new();
            for (key, value) in map.keys.iter().zip(&map.values) {
                fields.push(format!("[{}]: {}", write(key)?, write(value)?));
            }
            format!("({{ {} }})", fields.join(", "))
        }
        Node::GetAttr(access) => format!("{}[{}]", write(&access.expr)?, quote(access.name)),
        Node::GetItem(access) => format!(
            "jinja.item({}, {})",
            write(&access.expr)?,
            write(&access.subscript_expr)?
        ),
        Node::Slice(slice) if slice.step.is_none() => {
            let start = slice.start.as_ref().map_or(Some("0".into()), &mut write)?;
            let stop = slice
                .stop
                .as_ref()
                .map_or(Some("undefined".into()), &mut write)?;
            format!("{}.slice({start}, {stop})", write(&slice.expr)?)
        }
        Node::UnaryOp(unary) => match unary.op {
            UnaryOpKind::Not => format!("!jinja.bool({})", write(&unary.expr)?),
            UnaryOpKind::Neg => format!("(-{})", write(&unary.expr)?),
        },
        Node::BinOp(operation) => binary(
            operation,
            &write(&operation.left)?,
            &write(&operation.right)?,
        ),
        Node::Compare(chain) => {
            let mut left = write(&chain.expr)?;
            let mut comparisons = Vec::new();
            for link in &chain.ops {
                let right = write(&link.expr)?;
                comparisons.push(comparison(&link.op, &left, &right));
                left = right;
            }
            format!("({})", comparisons.join(" && "))
        }
        Node::IfExpr(choice) => {
            let otherwise = choice
                .false_expr
                .as_ref()
                .map_or(Some("undefined".into()), &mut write)?;
            format!(
                "(jinja.bool({}) ? {} : {otherwise})",
                write(&choice.test_expr)?,
                write(&choice.true_expr)?
            )
        }
        Node::Filter(filter) => call(writer, filter.name, filter.expr.as_ref()?, &filter.args)?,
        Node::Test(test) => call(writer, test.name, &test.expr, &test.args)?,
        _ => return None,
    };
    Some(code)
}

fn binary(operation: &BinOp, left: &str, right: &str) -> String {
    let function = match operation.op {
        BinOpKind::Eq => "eq",
        BinOpKind::Ne => "ne",
        BinOpKind::Lt => "lt",
        BinOpKind::Lte => "le",
        BinOpKind::Gt => "gt",
        BinOpKind::Gte => "ge",
        BinOpKind::In => "in",
        BinOpKind::Add => "add",
        BinOpKind::Sub => return format!("({left} - {right})"),
        BinOpKind::Mul => return format!("({left} * {right})"),
        BinOpKind::Div => return format!("({left} / {right})"),
        BinOpKind::Rem => return format!("({left} % {right})"),
        BinOpKind::Pow => return format!("({left} ** {right})"),
        BinOpKind::FloorDiv => return format!("Math.floor({left} / {right})"),
        BinOpKind::Concat => return format!("[{left}, {right}].join(\"\")"),
        BinOpKind::ScAnd => return format!("(jinja.bool({left}) ? {right} : {left})"),
        BinOpKind::ScOr => return format!("(jinja.bool({left}) ? {left} : {right})"),
    };
    format!("jinja.{function}({left}, {right})")
}

fn comparison(kind: &CompareOpKind, left: &str, right: &str) -> String {
    let function = match kind {
        CompareOpKind::Eq => "jinja.eq",
        CompareOpKind::Ne => "jinja.ne",
        CompareOpKind::Lt => "jinja.lt",
        CompareOpKind::Lte => "jinja.le",
        CompareOpKind::Gt => "jinja.gt",
        CompareOpKind::Gte => "jinja.ge",
        CompareOpKind::In => "jinja.in",
        CompareOpKind::NotIn => "!jinja.in",
    };
    format!("{function}({left}, {right})")
}

/// Returns the call of a filter or a test. Its named arguments come last, as an object.
fn call(
    writer: &mut ExpressionWriter,
    name: &str,
    subject: &Node,
    arguments: &[CallArg],
) -> Option<String> {
    if !KNOWN_FUNCTIONS.split_whitespace().contains(&name) {
        return None;
    }

    let mut positional = vec![translate(writer, subject)?];
    let mut named = Vec::new();
    for argument in arguments {
        match argument {
            CallArg::Pos(value) => positional.push(translate(writer, value)?),
            CallArg::Kwarg(key @ ("attribute" | "reverse"), value) => {
                named.push((*key, translate(writer, value)?))
            }
            _ => return None,
        }
    }
    if !named.is_empty() {
        positional.push(object(named));
    }
    Some(format!("jinja.{name}({})", positional.join(", ")))
}
