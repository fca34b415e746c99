//! Draws the times of `template`.

use std::fmt::Write;

use anyhow::Result;

/// A dot for each chart on logarithmic axes, with lines of equal ratio.
pub fn svg(points: &[(f64, f64)]) -> Result<String> {
    let x = |helm: f64| 60.0 + 300.0 * (helm / 20.0).log10();
    let y = |rutter: f64| 370.0 - 115.0 * (rutter / 0.5).log10();
    let mut svg = String::from(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 420" font-family="sans-serif" font-size="13">"#,
    );
    svg += r#"<rect width="720" height="420" fill="white"/><path d="M60 20V370H660" fill="none" stroke="black"/>"#;
    for tick in [20.0, 50.0, 100.0, 200.0, 500.0, 1000.0, 2000.0] {
        writeln!(svg, r#"<text x="{:.0}" y="388" text-anchor="middle">{tick}</text>"#, x(tick))?;
    }
    for tick in [1.0, 3.0, 10.0, 30.0, 100.0, 300.0] {
        writeln!(svg, r#"<text x="52" y="{:.0}" text-anchor="end">{tick}</text>"#, y(tick) + 4.0)?;
    }
    for ratio in [10.0, 20.0, 40.0] {
        let start = y(20.0 / ratio);
        let end = y(2000.0 / ratio);
        writeln!(
            svg,
            r#"<path d="M60 {start:.0}L660 {end:.0}" stroke="silver"/><text x="666" y="{:.0}">{ratio}×</text>"#,
            end + 4.0
        )?;
    }
    for &(helm, rutter) in points {
        writeln!(svg, r#"<circle cx="{:.0}" cy="{:.0}" r="4" fill="steelblue" opacity="0.7"/>"#, x(helm), y(rutter))?;
    }
    Ok(
        svg + r#"<text x="360" y="410" text-anchor="middle">helm template, ms</text><text transform="translate(16 195) rotate(-90)" text-anchor="middle">rutter template, ms</text></svg>"#
    )
}
