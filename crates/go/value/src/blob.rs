use std::sync::{Arc, LazyLock};

use crate::Text;

type Fetch = Box<dyn FnOnce() -> Text + Send>;

/// A Go `[]byte`, whose contents may be fetched on first use.
#[derive(Clone)]
pub struct Blob(Option<Arc<Contents>>);

enum Contents {
    Ready(Text),
    Lazy(LazyLock<Text, Fetch>),
}

impl Blob {
    pub fn new(bytes: impl Into<Text>) -> Blob {
        Blob(Some(Arc::new(Contents::Ready(bytes.into()))))
    }

    pub fn lazy(fetch: impl FnOnce() -> Text + Send + 'static) -> Blob {
        Blob(Some(Arc::new(Contents::Lazy(LazyLock::new(Box::new(fetch))))))
    }

    pub fn nil() -> Blob {
        Blob(None)
    }

    pub fn is_nil(&self) -> bool {
        self.0.is_none()
    }

    /// Whether one is a clone of the other. Neither is fetched.
    pub(crate) fn is_same(&self, other: &Blob) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }

    pub fn bytes(&self) -> &Text {
        static EMPTY: Text = Text::EMPTY;
        match self.0.as_deref() {
            None => &EMPTY,
            Some(Contents::Ready(bytes)) => bytes,
            Some(Contents::Lazy(bytes)) => bytes,
        }
    }
}

impl std::fmt::Debug for Blob {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Blob").finish_non_exhaustive()
    }
}
