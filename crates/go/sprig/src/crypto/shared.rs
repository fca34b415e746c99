//! Lets renders share the keys and password hashes that are costly to make.

use std::any::Any;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;
use rutter_template::Runtime;

use crate::environment::Environment;

/// The secrets of several renders whose output nobody will use, such as those of unit tests.
///
/// The first RSA key of each render is one key, the second another, and so on; the same goes for the hashes of each
/// password. So within a render all secrets differ, and no render can tell that they are shared.
#[derive(Clone, Debug, Default)]
pub struct SharedSecrets(Arc<Mutex<Slots>>);

/// By what is asked for, and how often the render has asked for that. Each holds a `OnceLock`.
type Slots = FxHashMap<(Vec<u8>, usize), Arc<dyn Any + Send + Sync>>;

/// How often this render has asked for each kind of secret.
#[derive(Default)]
struct Requests(FxHashMap<Vec<u8>, usize>);

/// The place of one secret, which another render may have filled.
pub(super) struct Slot<T>(Arc<OnceLock<T>>);

impl<T: Clone + Send + Sync + 'static> Slot<T> {
    /// `request` holds all that the secret depends on. A seeded render shares nothing, since its seed decides.
    pub fn next(runtime: &mut Runtime, request: &[u8]) -> Slot<T> {
        let environment = runtime.state::<Environment>();
        let Some(shared) = environment.shared_secrets.clone().filter(|_| environment.seed.is_none()) else {
            return Slot(Arc::default());
        };
        let count = runtime.state::<Requests>().0.entry(request.to_vec()).or_default();
        *count += 1;
        let mut slots = shared.0.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = slots.entry((request.to_vec(), *count)).or_insert_with(|| Arc::new(OnceLock::<T>::new()));
        Slot(slot.clone().downcast().unwrap_or_default())
    }

    pub fn or_make(&self, make: impl FnOnce() -> T) -> T {
        self.0.get_or_init(make).clone()
    }
}
