//! What every request must pass before it reaches a route, and what every response carries.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Extension;
use axum::body::{HttpBody, to_bytes};
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tokio::time::timeout;

use super::access::{Caller, SecretKind};
use super::problem::{ApiError, Result};
use super::{ApiState, Role, api, console, lock, rate};
use crate::config::Http;

const MAX_BODY_BYTES: usize = 16 * 1024;
const BODY_WITHIN: Duration = Duration::from_secs(10);

/// With Trusted Types required and no policy to make them, the browser refuses to parse any text as markup.
const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
    img-src 'self' data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";
const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", CONTENT_POLICY),
    // A browser's cache is one more place from which no one could be erased.
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
];

pub async fn guard(
    State(api): State<Arc<ApiState>>,
    Extension(peer): Extension<SocketAddr>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = match inspect(&api, peer.ip(), request).await {
        Ok(request) => ApiError::restate(next.run(request).await).await,
        Err(problem) => problem.into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    api.counters.responded(response.status());
    response
}

/// Lets through the operator, and `other` if there is one. Anything but a session's start also needs this.
pub async fn allow(State(other): State<Option<Role>>, request: Request, next: Next) -> Result<Response> {
    let caller = request.extensions().get::<Caller>().filter(|caller| caller.kind != SecretKind::Invitation);
    match caller.ok_or_else(ApiError::unauthorised)?.role {
        role if role == Role::Operator || Some(role) == other => Ok(next.run(request).await),
        role => Err(ApiError::new(StatusCode::FORBIDDEN, format!("the {} token does not allow this", role.name()))),
    }
}

async fn inspect(api: &ApiState, peer: IpAddr, request: Request) -> Result<Request> {
    let ((mut head, body), now) = (request.into_parts(), Instant::now());
    let is_public = head.uri.path() == api::HEALTH || console::serves(head.uri.path());
    check_origin(&head.headers, &api.context.config().http, is_public)?;

    let caller = bearer(&head.headers).and_then(|secret| api.access.caller(secret, now));
    let cost = if head.method.is_safe() || caller.is_none() { rate::READ } else { rate::CHANGE };
    if !lock(&api.rates).allow((peer, caller.as_ref().map(|caller| caller.role)), cost, now) {
        return Err(ApiError::new(StatusCode::TOO_MANY_REQUESTS, "too many requests; wait a second"));
    }
    if !is_public {
        head.extensions.insert(caller.ok_or_else(ApiError::unauthorised)?);
    }

    let too_large =
        || ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, format!("a body holds at most {MAX_BODY_BYTES} bytes"));
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    let too_slow = |_| ApiError::new(StatusCode::REQUEST_TIMEOUT, "the body took too long to arrive");
    let body = timeout(BODY_WITHIN, to_bytes(body, MAX_BODY_BYTES)).await.map_err(too_slow)?;
    Ok(Request::from_parts(head, body.map_err(|_| too_large())?.into()))
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, secret) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| secret.trim())
}

/// Refuses what another web page sends through a browser, whether as itself or by pointing its own name at this
/// address (DNS rebinding).
fn check_origin(headers: &HeaderMap, http: &Http, is_public: bool) -> Result<()> {
    let refuse = |detail| Err(ApiError::new(StatusCode::FORBIDDEN, detail));
    let is_listed = |name: &str| http.hosts.iter().any(|host| host.eq_ignore_ascii_case(name));
    let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let is_ours = |name: &str| {
        is_listed(name)
            || name.eq_ignore_ascii_case("localhost")
            || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
    };
    // Under TLS the browser has checked the name against the certificate.
    if http.tls().is_none() && !host.as_ref().is_some_and(|host| is_ours(host.host())) {
        return refuse("this door does not answer to that host name; add it to `hosts` under [http]");
    }
    let is_foreign = headers.get(header::ORIGIN).is_some_and(|origin| {
        let origin = Uri::try_from(origin.as_bytes()).ok().and_then(|origin| origin.into_parts().authority);
        !origin.is_some_and(|origin| Some(&origin) == host.as_ref() || is_listed(origin.host()))
    });
    // Another site may link to the console, which shows nothing until it has signed in.
    let is_cross_site = headers.get("sec-fetch-site").is_some_and(|site| site != "same-origin" && site != "none");
    if is_foreign || (is_cross_site && !is_public) {
        return refuse("other web pages may not call this API");
    }
    Ok(())
}
