//! Where a render gets the remote schemas that its values schemas refer to.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use rutter_engine::RemoteSchemas;
use rutter_release::{ChartKey, ChartSource};
use rutter_repo::Client;
use rutter_value::Text;

use crate::{Error, Workspace};

type Answer = Option<Result<Text, String>>;
type Answers = Arc<Mutex<HashMap<String, Answer>>>;
/// The releases of one chart share its schemas, which can be dozens of downloads.
pub(crate) type AnswersByChart = Mutex<HashMap<ChartKey, Answers>>;

/// Asks a client for each schema once.
pub(crate) struct SchemaSource {
    /// Most charts have no remote schema, so the client is made only when one is needed.
    client: Box<dyn Fn() -> Result<Client, Error> + Send + Sync>,
    may_download: Box<dyn Fn() -> bool + Send + Sync>,
    answers: Answers,
}

impl SchemaSource {
    /// A source that downloads as far as the client may.
    pub fn through(client: impl Fn() -> Result<Client, Error> + Send + Sync + 'static) -> SchemaSource {
        SchemaSource { client: Box::new(client), may_download: Box::new(|| true), answers: Answers::default() }
    }

    fn ask(&self, url: &str) -> Result<Option<Text>, Error> {
        let client = (self.client)()?;
        Ok(if (self.may_download)() { Some(client.fetch_schema(url)?) } else { client.stored_schema(url)? })
    }
}

impl RemoteSchemas for SchemaSource {
    fn get(&self, url: &str) -> Answer {
        let ask = || self.ask(url).map_err(|error| error.headline()).transpose();
        self.answers.lock().unwrap_or_else(PoisonError::into_inner).entry(url.to_owned()).or_insert_with(ask).clone()
    }
}

impl fmt::Debug for SchemaSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SchemaSource").finish_non_exhaustive()
    }
}

impl Workspace {
    /// A chart that is downloaded has its schemas downloaded too. A local chart gets only what is on this machine.
    pub(crate) fn remote_schemas(&self, chart: &ChartSource) -> Arc<dyn RemoteSchemas> {
        let (path, files) = (chart.path(), chart.load.files.clone());
        let may_download = Box::new(move || !path.as_ref().is_some_and(|path| files.exists(path)));
        let mut shared = self.declared_charts.schemas.lock().unwrap_or_else(PoisonError::into_inner);
        let answers = shared.entry(chart.key()).or_default().clone();
        Arc::new(SchemaSource { may_download, answers, ..self.schema_source(chart) })
    }

    pub(crate) fn schema_source(&self, chart: &ChartSource) -> SchemaSource {
        let (workspace, chart) = (self.clone(), chart.clone());
        SchemaSource::through(move || workspace.client_of(&chart))
    }
}
