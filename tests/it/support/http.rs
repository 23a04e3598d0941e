//! Ports, HTTP servers and HTTP requests on loopback.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use axum::Router;
use tokio::runtime::Runtime;

pub fn free_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap().port()
}

pub fn is_listening(port: u16) -> bool {
    TcpStream::connect(("127.0.0.1", port)).is_ok()
}

/// Starts a server, and returns its URL and its runtime. Dropping the runtime stops the server.
pub fn serve(routes: Router) -> (String, Runtime) {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()
        .unwrap();
    let listener = runtime
        .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());

    runtime.spawn(axum::serve(listener, routes).into_future());
    (url, runtime)
}

/// Sends a request such as `GET /healthz`, and returns the response's body if its status is 200.
pub fn fetch(port: u16, request: &str, body: &str) -> Option<String> {
    send(port, request, String::new(), body)
}

/// Sends a request as [`fetch`] does, with a token for the API.
pub fn fetch_with_token(port: u16, token: &str, request: &str, body: &str) -> Option<String> {
    send(
        port,
        request,
        format!("authorization: Bearer {token}\r\n"),
        body,
    )
}

fn send(port: u16, request: &str, mut headers: String, body: &str) -> Option<String> {
    if !body.is_empty() {
        headers += "content-type: application/json\r\n";
    }
    headers += &format!("content-length: {}\r\n", body.len());
    let head = format!("{request} HTTP/1.0\r\nhost: 127.0.0.1\r\n{headers}");

    let mut stream = TcpStream::connect(("127.0.0.1", port)).ok()?;
    write!(stream, "{head}\r\n{body}").ok()?;
    let mut response = String::new();
    stream.read_to_string(&mut response).ok()?;

    let (response_head, response_body) = response.split_once("\r\n\r\n")?;
    let status = response_head.split(' ').nth(1)?;
    if status != "200" {
        return None;
    }
    Some(response_body.to_owned())
}
