//! `search repo`: finds charts in the cached indexes.

use std::cmp::Reverse;
use std::collections::HashSet;

use rayon::prelude::*;
use rutter_chart::Metadata;
use rutter_package::IndexEntry;
use rutter_regex::Regex;
use rutter_semver::{Constraints, Version};

use crate::{Client, Error};

/// Parts the fields of the line that is searched.
const SEPARATOR: &str = "\x0b";

#[derive(Clone, Copy)]
pub struct Search<'a> {
    /// Found in any case. An empty one finds every chart.
    pub term: &'a str,
    /// The term is a regular expression, in which case matters.
    pub is_pattern: bool,
    /// The versions that count.
    pub range: &'a str,
    /// Not only each chart's newest.
    pub all_versions: bool,
}

pub struct Found {
    /// `repository/chart`.
    pub name: String,
    pub metadata: Metadata,
}

impl Client {
    /// Charts that match by name come first, then those that match by repository, description and keywords.
    pub fn search(&self, search: Search) -> Result<Vec<Found>, Error> {
        let repositories = self.repositories()?;
        if repositories.is_empty() {
            return Err(Error::not_found("no repositories configured"));
        }
        let matcher = Matcher::new(search)?;
        Constraints::parse_as(search.range, self.helm().semver)
            .map_err(|error| Error::invalid(format!("an invalid version/constraint format: {error}")))?;
        let mut ranked = Vec::new();
        for repository in repositories {
            let index = match self.cached_index(&repository.name) {
                Ok(index) => index,
                Err(error) => {
                    self.reporter.note(&format!(
                        "Warning: repository {} is not searched: {error}; try `repo update`",
                        repository.name
                    ));
                    continue;
                }
            };
            let in_chart = |chart: &String| {
                let mut ranked = Vec::new();
                for IndexEntry { metadata, .. } in index.versions(chart).unwrap_or_default() {
                    if let Some(rank) = matcher.rank(&repository.name, &metadata)?
                        && self.helm().is_in_range(&metadata.version, search.range)
                    {
                        ranked.push((rank, Found { name: format!("{}/{chart}", repository.name), metadata }));
                    }
                }
                Ok(ranked)
            };
            rutter_value::helpers::wanted();
            let by_chart: Vec<Result<_, Error>> = index.names().par_iter().map(in_chart).collect();
            for of_chart in by_chart {
                ranked.extend(of_chart?);
            }
        }
        ranked.sort_by_cached_key(|(rank, found)| {
            (*rank, found.name.clone(), Reverse(Version::parse(&found.metadata.version).ok()))
        });
        let mut listed = HashSet::new();
        let identity =
            |found: &Found| (found.name.clone(), search.all_versions.then(|| found.metadata.version.clone()));
        Ok(ranked.into_iter().map(|(_, found)| found).filter(|found| listed.insert(identity(found))).collect())
    }
}

enum Matcher {
    LowerCase(String),
    Pattern(Box<Regex>),
}

impl Matcher {
    fn new(search: Search) -> Result<Matcher, Error> {
        if !search.is_pattern {
            return Ok(Matcher::LowerCase(search.term.to_lowercase()));
        }
        let pattern = Regex::new(search.term.as_bytes()).map_err(|error| Error::invalid(error.to_string()))?;
        Ok(Matcher::Pattern(Box::new(pattern)))
    }

    /// Which of the chart's fields the first match is in.
    fn rank(&self, repository: &str, chart: &Metadata) -> Result<Option<usize>, Error> {
        let keywords = chart.keywords.as_deref().unwrap_or_default().join(" ");
        let mut line =
            [&*chart.name, &format!("{repository}/{}", chart.name), &chart.description, &keywords].join(SEPARATOR);
        let start = match self {
            Matcher::LowerCase(term) => {
                line = line.to_lowercase();
                line.find(term)
            }
            Matcher::Pattern(pattern) => {
                let mut matches =
                    pattern.find_all(line.as_bytes()).map_err(|error| Error::invalid(error.to_string()))?;
                matches.next().map(|found| found.start)
            }
        };
        Ok(start.map(|start| line[..start].matches(SEPARATOR).count()))
    }
}
