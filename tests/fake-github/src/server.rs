//! The HTTP front: faults, the log, and the check of each exchange.

use std::{
    net::TcpListener,
    panic::resume_unwind,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use axum::{
    Router,
    body::{Bytes, to_bytes},
    extract::State,
    http::request::Parts,
    response::Response,
};
use tokio::sync::oneshot;

use crate::{
    api::{self, Body, Reply},
    contract,
    fault::{Fault, Request},
    state::World,
};

type Interceptor = Box<dyn FnMut(&Request) -> Option<Fault> + Send>;

pub struct Shared {
    pub world: Mutex<World>,
    pub interceptors: Mutex<Vec<Interceptor>>,
    /// Requests queue here, where one whose client has given up is dropped, and not on the world's lock.
    pub turns: tokio::sync::Semaphore,
}

/// Survives poisoning, so that one failed assertion is not buried under others.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Serves until the returned sender is dropped.
pub fn spawn(listener: TcpListener, shared: Arc<Shared>) -> oneshot::Sender<()> {
    let (stop, stopped) = oneshot::channel();
    listener.set_nonblocking(true).expect("a non-blocking listener");
    std::thread::spawn(move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime");
        runtime.block_on(async {
            let listener = tokio::net::TcpListener::from_std(listener).expect("a listener");
            let router = Router::new().fallback(respond).with_state(shared);
            tokio::select! {
                _ = axum::serve(listener, router) => {}
                _ = stopped => {}
            }
        });
    });
    stop
}

async fn respond(State(shared): State<Arc<Shared>>, request: axum::extract::Request) -> Response {
    let (parts, body) = request.into_parts();
    let body = to_bytes(body, usize::MAX).await.unwrap_or_default();
    let serving = shared.clone();
    let _turn = shared.turns.acquire().await;
    let reply = tokio::task::spawn_blocking(move || exchange(&serving, &parts, &body)).await.unwrap_or_else(|error| {
        lock(&shared.world).violations.push(format!("the fake or a hook failed: {error}"));
        Reply::error(500, "The fake failed")
    });
    if reply.status == 0 {
        // Unwinding ends the connection's task, which closes the socket.
        resume_unwind(Box::new(()));
    }
    let mut response = Response::builder().status(reply.status);
    for (name, value) in reply.headers {
        response = response.header(name, value);
    }
    let (kind, bytes) = match reply.body {
        Body::Json(value) => ("application/json; charset=utf-8", value.to_string().into_bytes()),
        Body::Html(page) => ("text/html; charset=utf-8", page.into_bytes()),
        Body::Raw(bytes) => ("application/octet-stream", bytes),
    };
    response.header("content-type", kind).body(bytes.into()).expect("a valid response")
}

fn exchange(shared: &Shared, parts: &Parts, body: &Bytes) -> Reply {
    let is_form = parts.headers.get("content-type").is_some_and(|kind| kind == "application/x-www-form-urlencoded");
    let form = is_form.then(|| form_urlencoded::parse(body).into_owned().collect());
    let mut request = Request {
        method: parts.method.to_string(),
        path: parts.uri.path().into(),
        query: form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes()).into_owned().collect(),
        body: form.unwrap_or_else(|| serde_json::from_slice(body).unwrap_or_default()),
        ..Request::default()
    };
    let fault = lock(&shared.interceptors).iter_mut().find_map(|decide| decide(&request));
    let mut world = lock(&shared.world);
    let reply = match fault {
        Some(fault) if !fault.after_write => fault.reply(),
        fault => {
            let reply = serve(&mut world, &request, parts);
            let refused = reply.status >= 300 || matches!(&reply.body, Body::Json(v) if v.get("errors").is_some());
            request.wrote = request.is_write() && !refused;
            fault.map_or(reply, Fault::reply)
        }
    };
    request.status = reply.status;
    world.log.push(request);
    reply
}

fn serve(world: &mut World, request: &Request, parts: &Parts) -> Reply {
    let Some((route, params)) = api::find(request) else {
        world.violations.push(format!("{} {} is not a call that Shadow may make", request.method, request.path));
        return Reply::not_found();
    };
    let reply = api::serve(world, route, params, request, &parts.headers).unwrap_or_else(|refusal| refusal);
    if route.is_page() {
        return reply;
    }
    let breaches = contract::check(route.template, request, &reply);
    world.violations.extend(breaches.into_iter().map(|why| format!("{} {}: {why}", request.method, request.path)));
    reply
}
