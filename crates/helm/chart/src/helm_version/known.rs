//! The releases of Helm that rutter follows.

use super::HelmVersion;

/// The version, the Go that built it, and the commit of its tag. Oldest first within each major line.
///
/// The Go is that of the build that rutter is compared with, or of a neighbour for a patch that was compared by its
/// source. The commit is empty where Helm's Go module does not name it. 3.18.0 is left out on purpose: it alone reads
/// the numbers in values as text.
pub(super) static RELEASES: &[HelmVersion] = &[
    HelmVersion::new("3.16.0", "go1.23.4", "0d439e1a09683f21a0ab9401eb661401f185b00b"),
    HelmVersion::new("3.16.1", "go1.23.4", "5a5449dc42be07001fd5771d56429132984ab3ab"),
    HelmVersion::new("3.16.2", "go1.23.4", "13654a52f7c70a143b1dd51416d633e1071faffb"),
    HelmVersion::new("3.16.3", "go1.23.4", "cfd07493f46efc9debd9cc1b02a0961186df7fdf"),
    HelmVersion::new("3.16.4", "go1.23.4", "7877b45b63f95635153b29a42c0c2f4273ec45ca"),
    HelmVersion::new("3.17.0", "go1.23.5", "301108edc7ac2a8ba79e4ebf5701b0b6ce6a31e4"),
    HelmVersion::new("3.17.1", "go1.23.5", "980d8ac1939e39138101364400756af2bdee1da5"),
    HelmVersion::new("3.17.2", "go1.24.1", "cc0bbbd6d6276b83880042c1ecb34087e84d41eb"),
    HelmVersion::new("3.17.3", "go1.24.1", "e4da49785aa6e6ee2b86efd5dd9e43400318262b"),
    HelmVersion::new("3.17.4", "go1.24.1", "595a05da6166037d0abebaa27ac8a498fa4d7ed2"),
    HelmVersion::new("3.18.1", "go1.24.5", "f6f8700a539c18101509434f3b59e6a21402a1b2"),
    HelmVersion::new("3.18.2", "go1.24.5", "04cad4610054e5d546aa5c5d9c1b1d5cf68ec1f8"),
    HelmVersion::new("3.18.3", "go1.24.5", "6838ebcf265a3842d1433956e8a622e3290cf324"),
    HelmVersion::new("3.18.4", "go1.24.5", "d80839cf37d860c8aa9a0503fe463278f26cd5e2"),
    HelmVersion::new("3.18.5", "go1.24.5", "b78692c18f0fb38fe5ba4571a674de067a4c53a5"),
    HelmVersion::new("3.18.6", "go1.24.5", "b76a950f6835474e0906b96c9ec68a2eff3a6430"),
    HelmVersion::new("3.19.0", "go1.25.1", "3d8990f0836691f0229297773f3524598f46bda6"),
    HelmVersion::new("3.19.1", "go1.25.1", "4f953c223ba21103268e0b664c64240bc69fced7"),
    HelmVersion::new("3.19.2", "go1.25.1", "8766e718a0119851f10ddbe4577593a45fadf544"),
    HelmVersion::new("3.19.3", "go1.25.1", "0707f566a3f4ced24009ef14d67fe0ce69db4be9"),
    HelmVersion::new("3.19.4", "go1.25.1", "7cfb6e486dac026202556836bb910c37d847793e"),
    HelmVersion::new("3.19.5", "go1.26.8", "4a19a5b6fb912c5c28a779e73f2e0880d9e239a4"),
    HelmVersion::new("3.20.0", "go1.26.8", "b2e4314fa0f229a1de7b4c981273f61d69ee5a59"),
    HelmVersion::new("3.20.1", "go1.26.8", "a2369ca71c0ef633bf6e4fccd66d634eb379b371"),
    HelmVersion::new("3.20.2", "go1.26.8", "8fb76d6ab555577e98e23b7500009537a471feee"),
    HelmVersion::new("3.21.0", "go1.26.8", "e0878d41b711792be60777fd65ad23a101e6b85f"),
    HelmVersion::new("3.21.1", "go1.26.8", "c56dd0095fd76da5d7b30ecdf506103e7f26745e"),
    HelmVersion::new("3.21.2", "go1.26.8", "125963406833fe0525be91f46c8b5b0f22fb9e32"),
    HelmVersion::new("3.21.3", "go1.26.8", "1ad6e68924fdf6fb0c7dcef8e9e1dfc0f36eaed6"),
    HelmVersion::new("3.21.4", "go1.26.8", "813176c51bb5c181dbbd7901298ddcc104cd3417"),
    HelmVersion::new("3.22.0", "go1.26.8", ""),
    HelmVersion::new("3.22.1", "go1.26.8", ""),
    HelmVersion::new("3.22.2", "go1.26.8", ""),
    HelmVersion::new("4.0.0", "go1.25.4", "99cd1964357c793351be481d55abbe21c6b2f4ec"),
    HelmVersion::new("4.0.1", "go1.25.4", "12500dd401faa7629f30ba5d5bff36287f3e94d3"),
    HelmVersion::new("4.0.2", "go1.25.5", "94659f25033af6eb43fc186c24e6c07b1091800b"),
    HelmVersion::new("4.0.4", "go1.25.5", "8650e1dad9e6ae38b41f60b712af9218a0d8cc11"),
    HelmVersion::new("4.0.5", "go1.25.5", "1b6053d48b51673c5581973f5ae7e104f627fcf5"),
    HelmVersion::new("4.1.0", "go1.25.6", "4553a0a96e5205595079b6757236cc6f969ed1b9"),
    HelmVersion::new("4.1.1", "go1.25.7", "5caf0044d4ef3d62a955440272999e139aafbbed"),
    HelmVersion::new("4.1.2", "go1.26.1", "217db28a4b75bff615275dc1e3975cf4d389c1d9"),
    HelmVersion::new("4.1.3", "go1.26.1", "c94d381b03be117e7e57908edbf642104e00eb8f"),
    HelmVersion::new("4.1.4", "go1.26.1", "05fa37973dc9e42b76e1d2883494c87174b6074f"),
    HelmVersion::new("4.2.0", "go1.26.3", "06468084e85c244c712834933d25ea232a4c2093"),
    HelmVersion::new("4.2.1", "go1.26.8", "d591a19b953bd9cfdf7d9ddd83c2f4ffdaeafb29"),
    HelmVersion::new("4.2.2", "go1.26.8", "b05881cf967a5a09e19866799d0edfd40675803a"),
    HelmVersion::new("4.2.3", "go1.26.8", "43e8b7feece8beb0fcba47059ec9b522fd929a64"),
    HelmVersion::new("4.2.4", "go1.26.8", "3900f434fd3ef2b84065dc04508df48f288dba00"),
    HelmVersion::new("4.3.0", "go1.26.8", ""),
    HelmVersion::new("4.3.1", "go1.26.8", ""),
    HelmVersion::new("4.3.2", "go1.26.8", ""),
    HelmVersion::new("4.3.3", "go1.26.8", ""),
];

/// What `X.Y` means. An entry never changes once it is released, since that would change a user's bytes.
pub(super) const PATCH_OF_LINE: &[&str] =
    &["3.16.4", "3.17.4", "3.18.6", "3.19.0", "3.20.2", "3.21.4", "3.22.2", "4.0.5", "4.1.3", "4.2.4", "4.3.3"];
