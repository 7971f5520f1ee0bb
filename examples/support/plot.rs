//! A curve with some points beside it, as an SVG file.

use std::error::Error;

use plotters::prelude::*;

/// A legend's text, and the points that it names.
pub type Series<'a> = (&'a str, Vec<(f64, f64)>);

/// Writes `target/{name}.svg`, and prints its path.
pub fn save(
    name: &str,
    x_label: &str,
    curve: Series,
    points: Series,
) -> Result<(), Box<dyn Error>> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/target");
    std::fs::create_dir_all(folder)?;
    let path = format!("{folder}/{name}.svg");
    let range = |coordinate: fn(&(f64, f64)) -> f64| {
        let values = || curve.1.iter().chain(&points.1).map(coordinate);
        values().fold(f64::MAX, f64::min)..values().fold(f64::MIN, f64::max) * 1.05
    };

    let canvas = SVGBackend::new(&path, (720, 420)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&canvas)
        .margin(16)
        .x_label_area_size(40)
        .y_label_area_size(48)
        .build_cartesian_2d(range(|point| point.0), range(|point| point.1))?;
    chart.configure_mesh().disable_mesh().x_desc(x_label).draw()?;
    let line = |(x, y)| PathElement::new([(x, y), (x + 16, y)], BLUE);
    chart.draw_series(LineSeries::new(curve.1.clone(), BLUE))?.label(curve.0).legend(line);
    let dots = points.1.iter().map(|&point| Circle::new(point, 3, RED.filled()));
    chart
        .draw_series(dots)?
        .label(points.0)
        .legend(|(x, y)| Circle::new((x + 8, y), 3, RED.filled()));
    chart.configure_series_labels().position(SeriesLabelPosition::UpperRight).draw()?;
    canvas.present()?;
    println!("plot {path}");
    Ok(())
}
