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
    Product {
        name: "Kettle Stand",
        cents: 1200,
        stock: 3,
    },
    Product {
        name: "Kettle",
        cents: 4900,
        stock: 12,
    },
    Product {
        name: "Teapot",
        cents: 1850,
        stock: 40,
    },
    Product {
        name: "Strainer",
        cents: 425,
        stock: 95,
    },
];

#[derive(Default)]
struct Mood {
    is_redesigned: AtomicBool,
    is_closed: AtomicBool,
}

type Moody = State<Arc<Mood>>;
type Page = Result<Html<String>, StatusCode>;

pub struct Shop {
    pub url: String,
    mood: Arc<Mood>,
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
        let (listener, mood) = (
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?,
            Arc::<Mood>::default(),
        );
        let routes = Router::new()
            .route("/", get(list))
            .route("/search", get(list))
            .route("/products/{name}", get(product))
            .route("/cart/{name}", get(cart))
            .route("/api/stock/{name}", get(stock))
            .with_state(Arc::clone(&mood));
        let url = format!("http://{}", listener.local_addr()?);
        Ok(Self {
            url,
            mood,
            _server: AbortOnDropHandle::new(tokio::spawn(
                axum::serve(listener, routes).into_future(),
            )),
        })
    }

    /// Renames the search button, swaps the price with the shipping cost, and takes their classes away.
    /// A second call takes that back.
    pub fn redesign(&self) {
        self.mood.is_redesigned.fetch_not(Ordering::Relaxed);
    }

    pub fn is_closed(&self) -> bool {
        self.mood.is_closed.load(Ordering::Relaxed)
    }

    /// While it is closed, it answers 503.
    pub fn close_or_open(&self) {
        self.mood.is_closed.fetch_not(Ordering::Relaxed);
    }
}

impl Mood {
    fn check_open(&self) -> Result<(), StatusCode> {
        if self.is_closed.load(Ordering::Relaxed) {
            Err(StatusCode::SERVICE_UNAVAILABLE)
        } else {
            Ok(())
        }
    }
}

async fn list(state: Moody, Query(Asked { q, .. }): Query<Asked>) -> Page {
    let found: Vec<_> = PRODUCTS
        .iter()
        .filter(|product| product.name.to_lowercase().contains(&q.to_lowercase()))
        .collect();
    render(
        state,
        json!({"page": "list", "query": q, "products": found}),
    )
}

async fn product(state: Moody, Path(name): Path<String>) -> Page {
    render(state, json!({"page": "product", "product": named(&name)?}))
}

async fn cart(state: Moody, Path(name): Path<String>, Query(asked): Query<Asked>) -> Page {
    render(
        state,
        json!({"page": "cart", "product": named(&name)?, "quantity": asked.quantity}),
    )
}

async fn stock(State(mood): Moody, Path(name): Path<String>) -> Result<Json<Value>, StatusCode> {
    mood.check_open()?;
    named(&name).map(|product| Json(json!({"name": product.name, "in_stock": product.stock})))
}

fn named(name: &str) -> Result<&'static Product, StatusCode> {
    PRODUCTS
        .iter()
        .find(|product| product.name == name)
        .ok_or(StatusCode::NOT_FOUND)
}

fn render(State(mood): Moody, mut values: Value) -> Page {
    mood.check_open()?;
    values["redesigned"] = mood.is_redesigned.load(Ordering::Relaxed).into();
    let mut templates = documents();
    templates.add_filter("dollars", |cents: u64| {
        format!("${}.{:02}", cents / 100, cents % 100)
    });
    let page = templates.render_named_str("shop.html", include_str!("shop.html"), Serde(values));
    page.map(Html)
        .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
}
