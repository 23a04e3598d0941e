//! A small shop on loopback, which can be redesigned.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::Html;
use axum::routing::get;
use axum::{Json, Router};
use minijinja::value::Serde;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use crate::template::documents;

#[derive(Serialize)]
struct Product {
    name: &'static str,
    cents: u32,
    stock: u32,
}

const PRODUCTS: [Product; 4] = [
    Product { name: "Kettle Stand", cents: 1200, stock: 3 },
    Product { name: "Kettle", cents: 4900, stock: 12 },
    Product { name: "Teapot", cents: 1850, stock: 40 },
    Product { name: "Strainer", cents: 425, stock: 95 },
];

type Redesigned = State<Arc<AtomicBool>>;
type Page = Result<Html<String>, StatusCode>;

pub struct Shop {
    pub url: String,
    redesigned: Arc<AtomicBool>,
    _server: AbortOnDropHandle<io::Result<()>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Asked {
    q: String,
    quantity: u16,
}

impl Shop {
    pub async fn open() -> io::Result<Self> {
        let (listener, redesigned) =
            (TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?, Arc::<AtomicBool>::default());
        let routes = Router::new()
            .route("/", get(list))
            .route("/search", get(list))
            .route("/products/{name}", get(product))
            .route("/cart/{name}", get(cart))
            .route("/api/stock/{name}", get(stock))
            .with_state(Arc::clone(&redesigned));
        let url = format!("http://{}", listener.local_addr()?);
        Ok(Self {
            url,
            redesigned,
            _server: AbortOnDropHandle::new(tokio::spawn(axum::serve(listener, routes).into_future())),
        })
    }

    /// Renames the search button, swaps the price with the shipping cost, and takes their classes away.
    pub fn redesign(&self) {
        self.redesigned.store(true, Ordering::Relaxed);
    }
}

async fn list(state: Redesigned, Query(Asked { q, .. }): Query<Asked>) -> Page {
    let found: Vec<_> =
        PRODUCTS.iter().filter(|product| product.name.to_lowercase().contains(&q.to_lowercase())).collect();
    render(state, json!({"page": "list", "query": q, "products": found}))
}

async fn product(state: Redesigned, Path(name): Path<String>) -> Page {
    render(state, json!({"page": "product", "product": named(&name)?}))
}

async fn cart(state: Redesigned, Path(name): Path<String>, Query(asked): Query<Asked>) -> Page {
    render(state, json!({"page": "cart", "product": named(&name)?, "quantity": asked.quantity}))
}

async fn stock(Path(name): Path<String>) -> Result<Json<Value>, StatusCode> {
    named(&name).map(|product| Json(json!({"name": product.name, "in_stock": product.stock})))
}

fn named(name: &str) -> Result<&'static Product, StatusCode> {
    PRODUCTS.iter().find(|product| product.name == name).ok_or(StatusCode::NOT_FOUND)
}

fn render(State(redesigned): Redesigned, mut values: Value) -> Page {
    values["redesigned"] = redesigned.load(Ordering::Relaxed).into();
    let mut templates = documents();
    templates.add_filter("dollars", |cents: u64| format!("${}.{:02}", cents / 100, cents % 100));
    let page = templates.render_named_str("shop.html", include_str!("shop.html"), Serde(values));
    page.map(Html).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
}
