//! Draws the sweep as an SVG.

const LEFT: f64 = 70.0;
const RIGHT: f64 = 620.0;
const TOP: f64 = 45.0;
const BOTTOM: f64 = 305.0;
/// The distance between the lines of the grid, as a ratio.
const GRID_STEP: f64 = 0.25;
/// These can be told apart with any common form of colour blindness.
const COLOURS: [&str; 4] = ["#e69f00", "#009e73", "#56b4e9", "#003f7f"];

pub struct Line {
    pub name: &'static str,
    /// The time by lookups over the time by scan, for each size.
    pub ratios: Vec<f64>,
}

pub fn svg(sizes: &[String], lines: &[Line]) -> String {
    let highest = lines.iter().flat_map(|line| &line.ratios).copied().fold(1.0, f64::max);
    let steps = (highest / GRID_STEP) as u32 + 1;
    let x = |index: usize| LEFT + (RIGHT - LEFT) * index as f64 / (sizes.len() - 1) as f64;
    let y = |ratio: f64| BOTTOM - (BOTTOM - TOP) * ratio / (f64::from(steps) * GRID_STEP);
    let middle = (LEFT + RIGHT) / 2.0;

    let mut shapes = vec![
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
        text(middle, 24.0, "middle", "The discard step: time by lookups ÷ time by scan"),
        text(middle, BOTTOM + 45.0, "middle", "Blocks truncated, in a pool of N buffers"),
        text(LEFT + 6.0, y(1.0) - 6.0, "start", "Above this line, the scan is quicker"),
    ];
    for ratio in (0..=steps).map(|step| f64::from(step) * GRID_STEP) {
        let colour = if ratio == 1.0 { "black" } else { "#ddd" };
        shapes.push(format!(r#"<path d="M{LEFT} {:.1}H{RIGHT}" stroke="{colour}"/>"#, y(ratio)));
        shapes.push(text(LEFT - 10.0, y(ratio) + 4.0, "end", &format!("{ratio:.2}")));
    }
    for (index, size) in sizes.iter().enumerate() {
        shapes.push(text(x(index), BOTTOM + 20.0, "middle", size));
    }
    for (number, (line, colour)) in lines.iter().zip(COLOURS).enumerate() {
        let point = |(index, ratio): (usize, &f64)| format!("{:.1},{:.1}", x(index), y(*ratio));
        let points: Vec<_> = line.ratios.iter().enumerate().map(point).collect();
        let pen = format!(r#"fill="none" stroke="{colour}" stroke-width="2.5""#);
        shapes.push(format!(r#"<polyline points="{}" {pen}/>"#, points.join(" ")));

        let key = TOP + 10.0 + 22.0 * number as f64;
        shapes.push(format!(r#"<path d="M{} {key}h20" {pen}/>"#, RIGHT + 15.0));
        shapes.push(text(RIGHT + 42.0, key + 4.0, "start", line.name));
    }
    let size = r#"width="730" height="365" viewBox="0 0 730 365""#;
    let font = r#"font-family="sans-serif" font-size="13""#;
    let shapes = shapes.join("\n");
    format!("<svg xmlns=\"http://www.w3.org/2000/svg\" {size} {font}>\n{shapes}\n</svg>\n")
}

fn text(x: f64, y: f64, anchor: &str, words: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{words}</text>"#)
}
