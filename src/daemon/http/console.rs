//! The console's files, which are built into the program as they stand in `console/`.

use axum::Router;
use axum::http::header;
use axum::routing::get;

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        [
            ("/", include_str!("../../../console/src/index.html")),
            $((concat!("/console/", $name), include_str!(concat!("../../../console/src/", $name)))),*
        ]
    };
}

const FILES: &[(&str, &str)] = &files![
    "api.js",
    "components.css",
    "dom.js",
    "door.js",
    "doors.js",
    "enrol.js",
    "health.js",
    "icons.svg",
    "layout.css",
    "live.js",
    "logo.svg",
    "main.js",
    "passages.js",
    "people.js",
    "person.js",
    "theme.css",
    "viewport.css",
    "viewport.js",
    "words.js",
];

pub fn serves(path: &str) -> bool {
    FILES.iter().any(|&(served, _)| served == path)
}

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    FILES.iter().fold(Router::new(), |routes, &(path, text)| {
        let kind = match path.rsplit('.').next() {
            Some("css") => "text/css; charset=utf-8",
            Some("js") => "text/javascript; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => "text/html; charset=utf-8",
        };
        routes.route(path, get(async move || ([(header::CONTENT_TYPE, kind)], text)))
    })
}
