//! Runs `neovim.lua` in a headless Neovim, which is set up by the lines in the manual.

use crate::support::Ran;

#[test]
#[ignore = "it needs Neovim, which .ci/editors installs"]
fn neovim_gets_each_feature() {
    let sandbox = crate::session::sandbox();
    let manual = include_str!("../../docs/editors.md");
    sandbox.write("init.lua", manual.split("```lua").nth(1).unwrap().split("```").next().unwrap());
    sandbox.write("test.lua", include_str!("neovim.lua"));
    let mut neovim = sandbox.command(std::env::var("REAL_NEOVIM").expect("REAL_NEOVIM names the program"));
    neovim.current_dir(sandbox.path("repo")).args(["--headless", "-n", "-u", "../init.lua", "-l", "../test.lua"]);
    Ran::of(&mut neovim).prints("Every step has passed");
}
