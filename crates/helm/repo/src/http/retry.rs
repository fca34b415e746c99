//! When a request is sent again, with the bounds that Helm has for registries.

use std::time::Duration;

use ureq::http::{Response, StatusCode};

const MAX_RETRIES: u32 = 5;
/// The pause doubles with each retry.
const FIRST_PAUSE: Duration = Duration::from_millis(200);
/// This bounds `Retry-After` too.
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

/// How long to wait before asking again, after so many retries. `None` if the answer stands.
pub(super) fn pause_after<Body>(response: &Response<Body>, retries: u32) -> Option<Duration> {
    let status = response.status();
    let may_pass =
        status.is_server_error() || matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS);
    if !may_pass || retries == MAX_RETRIES {
        return None;
    }
    let asked = response.headers().get("retry-after").and_then(|seconds| seconds.to_str().ok()?.parse().ok());
    let pause = asked.map_or(FIRST_PAUSE * 2u32.pow(retries), Duration::from_secs);
    Some(pause.clamp(FIRST_PAUSE, LONGEST_PAUSE))
}

#[cfg(test)]
mod tests {
    #[test]
    fn pauses_grow_up_to_a_bound_and_end() {
        for (status, retry_after, retries, milliseconds) in [
            (503, "", 0, Some(200)),
            (500, "", 3, Some(1600)),
            (408, "", 4, Some(3000)),
            (503, "", 5, None),
            (429, "2", 0, Some(2000)),
            (429, "3600", 0, Some(3000)),
            (429, "Wed, 21 Oct 2015 07:28:00 GMT", 1, Some(400)),
            (404, "1", 0, None),
        ] {
            let response =
                super::Response::builder().status(status).header("retry-after", retry_after).body(()).unwrap();
            assert_eq!(super::pause_after(&response, retries).map(|pause| pause.as_millis()), milliseconds);
        }
    }
}
