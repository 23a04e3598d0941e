//! A small web shop on loopback, which can be redesigned and taken down.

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

use crate::template::document_environment;

/// The running shop. Dropping it stops the server.
pub struct Shop {
    pub url: String,
    state: Arc<ShopState>,
    _server: AbortOnDropHandle<io::Result<()>>,
}

impl Shop {
    /// Starts the shop on a free port.
    pub async fn start() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let url = format!("http://{}", listener.local_addr()?);

        let state = Arc::<ShopState>::default();
        let routes = Router::new()
            .route("/", get(list_page))
            .route("/search", get(list_page))
            .route("/products/{name}", get(product_page))
            .route("/cart/{name}", get(cart_page))
            .route("/api/stock/{name}", get(stock_api))
            .with_state(Arc::clone(&state));
        let server = tokio::spawn(axum::serve(listener, routes).into_future());

        Ok(Self {
            url,
            state,
            _server: AbortOnDropHandle::new(server),
        })
    }

    /// Switches between the two designs.
    ///
    /// The redesign renames the search button, swaps the price with the shipping cost, and removes
    /// their classes.
    pub fn toggle_redesign(&self) {
        self.state.is_redesigned.fetch_not(Ordering::Relaxed);
    }

    /// Takes the shop down, or brings it back. While it is down, it responds with 503.
    pub fn toggle_outage(&self) {
        self.state.is_down.fetch_not(Ordering::Relaxed);
    }

    pub fn is_down(&self) -> bool {
        self.state.is_down.load(Ordering::Relaxed)
    }
}

#[derive(Default)]
struct ShopState {
    is_redesigned: AtomicBool,
    is_down: AtomicBool,
}

impl ShopState {
    fn ensure_up(&self) -> Result<(), StatusCode> {
        if self.is_down.load(Ordering::Relaxed) {
            return Err(StatusCode::SERVICE_UNAVAILABLE);
        }
        Ok(())
    }
}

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

/// The fields of the shop's forms.
#[derive(Default, Deserialize)]
#[serde(default)]
struct FormFields {
    #[serde(rename = "q")]
    query: String,
    quantity: u16,
}

type PageResult = Result<Html<String>, StatusCode>;

async fn list_page(
    State(state): State<Arc<ShopState>>,
    Query(form): Query<FormFields>,
) -> PageResult {
    let wanted = form.query.to_lowercase();
    let products: Vec<&Product> = PRODUCTS
        .iter()
        .filter(|product| product.name.to_lowercase().contains(&wanted))
        .collect();

    let values = json!({"page": "list", "query": form.query, "products": products});
    render(&state, values)
}

async fn product_page(State(state): State<Arc<ShopState>>, Path(name): Path<String>) -> PageResult {
    let product = find_product(&name)?;
    render(&state, json!({"page": "product", "product": product}))
}

async fn cart_page(
    State(state): State<Arc<ShopState>>,
    Path(name): Path<String>,
    Query(form): Query<FormFields>,
) -> PageResult {
    let product = find_product(&name)?;
    let values = json!({"page": "cart", "product": product, "quantity": form.quantity});
    render(&state, values)
}

async fn stock_api(
    State(state): State<Arc<ShopState>>,
    Path(name): Path<String>,
) -> Result<Json<Value>, StatusCode> {
    state.ensure_up()?;
    let product = find_product(&name)?;
    Ok(Json(
        json!({"name": product.name, "in_stock": product.stock}),
    ))
}

fn find_product(name: &str) -> Result<&'static Product, StatusCode> {
    PRODUCTS
        .iter()
        .find(|product| product.name == name)
        .ok_or(StatusCode::NOT_FOUND)
}

/// Renders `shop.html` in the current design, unless the shop is down.
fn render(state: &ShopState, mut values: Value) -> PageResult {
    state.ensure_up()?;
    values["redesigned"] = state.is_redesigned.load(Ordering::Relaxed).into();

    let mut templates = document_environment();
    templates.add_filter("dollars", format_dollars);
    templates
        .render_named_str("shop.html", include_str!("shop.html"), Serde(values))
        .map(Html)
        .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
}

fn format_dollars(cents: u64) -> String {
    format!("${}.{:02}", cents / 100, cents % 100)
}
