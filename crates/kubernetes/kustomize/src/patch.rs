//! Applies a patch of either kind to its targets.

use rutter_manifest::{Dialect, Error, Node, read, read_objects};
use rutter_report::SourceFile;

use crate::build::Budget;
use crate::resource::{Resource, position_of};
use crate::select::Selector;
use crate::{json_patch, merge};

/// `entry` is the item of `patches`, with its `target` and its `options`.
pub(crate) fn apply(
    resources: &mut Vec<Resource>,
    file: &SourceFile,
    entry: &Node,
    budget: &Budget,
) -> Result<(), Error> {
    let target = entry.at("target").given().map(Selector::of).transpose()?;
    let patches = read_objects(file, Dialect::Kustomize)?;
    if patches.first().is_some_and(Node::is_list) {
        let target = target.ok_or_else(|| entry.error("a JSON patch needs a `target`"))?;
        // These go through another library than objects do.
        let operations = read(file, Dialect::Kubernetes)?;
        for resource in resources.iter_mut().filter(|resource| target.selects(resource)) {
            resource.remember_id();
            json_patch::apply(&mut resource.node, operations[0].items(), budget)?;
        }
        return Ok(());
    }
    if target.is_some() && patches.len() > 1 {
        return Err(entry.error("a patch with a `target` may have only one document"));
    }
    for patch in patches {
        let patch = Resource::checked(patch)?.node;
        let targets = match &target {
            Some(target) => Vec::from_iter((0..resources.len()).filter(|&index| target.selects(&resources[index]))),
            None => {
                let missing = || patch.error(format!("the patch is for {}, which is not in the build", patch.id()));
                vec![position_of(resources, &patch)?.ok_or_else(missing)?]
            }
        };
        for index in targets.into_iter().rev() {
            budget.spend(patch.size(), &patch)?;
            if !merge_into(&mut resources[index], &patch, entry.at("options"))? {
                resources.remove(index);
            }
        }
    }
    Ok(())
}

/// False if the patch deletes the object.
fn merge_into(resource: &mut Resource, patch: &Node, options: &Node) -> Result<bool, Error> {
    let [renames, changes_kind] = ["allowNameChange", "allowKindChange"].map(|option| options.at(option).is_true());
    if renames || changes_kind {
        resource.remember_id();
    }
    let fields =
        [("apiVersion", false), ("kind", changes_kind), ("metadata.name", renames), ("metadata.namespace", false)];
    let kept = fields.iter().filter(|(_, changes)| !changes).map(|(path, _)| (*path, resource.node.at(path).clone()));
    let kept = Vec::from_iter(kept);
    let object = std::mem::replace(&mut resource.node, Node::null(&patch.place));
    let Some(mut merged) = merge::apply(object, patch)? else { return Ok(false) };
    for (path, value) in kept {
        match path.strip_prefix("metadata.").filter(|_| value.is_null()) {
            Some(absent) => _ = merged.entry("metadata").remove(absent),
            None if value.is_null() => _ = merged.remove(path),
            None => merged.set(path, value),
        }
    }
    resource.node = merged;
    Ok(true)
}
