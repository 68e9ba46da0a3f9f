//! XYZ, PTS and CSV: a point to a line, after any titles, counts and header.
//!
//! Once the points have begun, a line that is neither a point, a count, a comment nor the header again is
//! an error, so that no point is ever passed over.

mod cells;
mod guess;

use super::Sink;
use super::fields::{Field, Layout, Record};
use crate::Cause;
use cells::{Numbers, Separator};
use std::io::{BufRead, BufReader, Read};

/// Columns without names are told apart by this many rows.
const SAMPLE_ROWS: usize = 2000;
const MAX_LINE_BYTES: usize = 1 << 16;
const COMMENT_MARKS: [&str; 4] = ["#", "//", "%", "!"];
/// They stand where a number should, and only look like comments.
const SPREADSHEET_ERRORS: [&str; 7] = ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];

/// The lines that hold anything, with their numbers. Any of the three line ends will do.
fn lines(source: impl Read) -> impl Iterator<Item = Result<(usize, String), Cause>> {
    let mut text = BufReader::new(encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(source));
    let (mut number, mut last_end) = (0, 0);
    let next_line = move || -> Result<Option<(usize, String)>, Cause> {
        let mut line = Vec::new();
        loop {
            let bytes = text.fill_buf()?;
            let end = bytes.iter().position(|&byte| byte == b'\n' || byte == b'\r');
            let (taken, end_mark) = (end.map_or(bytes.len(), |end| end + 1), end.map(|end| bytes[end]));
            line.extend_from_slice(&bytes[..end.unwrap_or(taken)]);
            text.consume(taken);
            if line.len() > MAX_LINE_BYTES {
                return Err(format!(
                    "line {} is longer than {MAX_LINE_BYTES} bytes; this is no text of points",
                    number + 1
                )
                .into());
            }
            if end_mark.is_some() || taken == 0 {
                let is_second_half = line.is_empty() && (last_end, end_mark) == (b'\r', Some(b'\n'));
                (number, last_end) = (number + usize::from(!is_second_half), end_mark.unwrap_or(0));
                let own = String::from_utf8_lossy(&line);
                if own.chars().any(char::is_alphanumeric) {
                    return Ok(Some((number, own.into_owned())));
                } else if taken == 0 {
                    return Ok(None);
                }
                line.clear();
            }
        }
    };
    std::iter::repeat_with(next_line).map_while(Result::transpose)
}

fn is_comment(line: &str) -> bool {
    let line = line.trim_start_matches([' ', '\t', '"']);
    let starts_with_any = |marks: &[&str]| marks.iter().any(|mark| line.starts_with(mark));
    starts_with_any(&COMMENT_MARKS) && !starts_with_any(&SPREADSHEET_ERRORS)
}

fn count_in(line: &str) -> Option<u64> {
    line.trim_matches([' ', '\t', ',', ';', '"']).parse().ok()
}

/// The layout that a line names, if it is a header.
fn header_in(line: &str) -> Option<Layout> {
    let names = line.trim_start_matches(['#', '/', '%', '!']);
    let mut cells: Vec<_> = Separator::of(names).split(names).collect();
    // With spaces between the names, a unit stands apart from its own.
    cells.retain(|cell| !cell.starts_with(['(', '[']));
    Layout::new(cells.into_iter().map(Field::named).collect())
}

/// How the points are written, and how many the file has announced.
struct Table {
    separator: Separator,
    layout: Layout,
    numbers: Numbers,
    announced_count: u64,
    read_count: u64,
}

pub(super) fn read(source: impl Read, is_pts: bool, columns: Option<&str>, sink: &mut Sink) -> Result<(), Cause> {
    let (mut lines, mut header, mut announced_count) = (lines(source), None, 0);
    let mut ends_with_header = false;
    let first = loop {
        let Some((number, line)) = lines.next().transpose()? else {
            let is_empty_table = announced_count == 0 && ends_with_header;
            return if is_empty_table { Ok(()) } else { Err("the file holds no line with x, y and z".into()) };
        };
        if let Some(count) = count_in(&line) {
            announced_count = count;
        } else if !is_comment(&line) && is_point(&line, header.is_some()) {
            break (number, line);
        } else {
            let own = header_in(&line);
            (ends_with_header, header) = (own.is_some(), own.or(header));
        }
    };
    let separator = Separator::of(&first.1);
    let sample: Vec<_> = [Ok(first)].into_iter().chain(lines.by_ref().take(SAMPLE_ROWS)).collect::<Result<_, _>>()?;
    let layout = match (columns, header) {
        (Some(columns), _) => named_layout(columns)?,
        (None, Some(header)) => header,
        (None, None) => guess::layout(sample.iter().map(|(_, line)| separator.split(line)), is_pts)?,
    };
    let coordinates = sample.iter().filter(|(_, line)| !is_comment(line)).flat_map(|(_, line)| {
        layout.fields().zip(separator.split(line)).filter(|(field, _)| field.is_some_and(Field::is_position))
    });
    if let Some(cell) = separator.first_grouped(coordinates.map(|(_, cell)| cell)) {
        return Err(format!(
            "the mark in \"{cell}\" may be for decimals or for thousands; \
             save the coordinates without thousands marks, or all with decimals"
        )
        .into());
    }

    let mut table = Table { separator, layout, numbers: Numbers::default(), announced_count, read_count: 0 };
    for line in sample.into_iter().map(Ok).chain(lines) {
        let (number, line) = line?;
        let record = table.record(&line).map_err(|cause| format!("line {number}: {cause}"))?;
        record.map_or(Ok(()), |record| table.layout.push(&record, sink))?;
    }
    if is_pts && table.read_count < table.announced_count {
        return Err(format!(
            "the file is cut off: it announces {} points, and holds {}",
            table.announced_count, table.read_count
        )
        .into());
    }
    Ok(())
}

/// Errs towards yes, so that a first point with a typing mistake is reported and not taken for a title.
fn is_point(line: &str, follows_header: bool) -> bool {
    let cells: Vec<_> = Separator::of(line).split(line).filter(|cell| !cell.is_empty()).collect();
    let number_count = cells.iter().filter(|cell| Numbers::default().parse(cell).is_ok()).count();
    if follows_header { number_count >= 1 } else { number_count >= 2 && 3 * number_count >= 2 * cells.len() }
}

fn named_layout(columns: &str) -> Result<Layout, Cause> {
    let field = |name: &str| match Field::named(name) {
        None if !matches!(name, "_" | "nx" | "ny" | "nz") => {
            Err(format!("`columns` holds \"{name}\"; use x, y, z, r, g, b, i, c, and _ to skip one"))
        }
        field => Ok(field),
    };
    let fields = Separator::of(columns).split(columns).map(field).collect::<Result<_, _>>()?;
    Ok(Layout::new(fields).ok_or("`columns` must name x, y and z")?)
}

impl Table {
    /// `None` for a line that rightly holds no point.
    fn record(&mut self, line: &str) -> Result<Option<Record>, Cause> {
        if is_comment(line) {
            return Ok(None);
        }
        match self.parse(line) {
            Ok(record) => {
                self.read_count += 1;
                return Ok(Some(record));
            }
            // Scans that were joined keep their counts and headers. A line that was cut is no count.
            Err(cause) => match count_in(line).filter(|_| self.read_count == self.announced_count) {
                Some(count) => self.announced_count = self.announced_count.saturating_add(count),
                None if header_in(line).as_ref() == Some(&self.layout) => {}
                None => return Err(cause),
            },
        }
        Ok(None)
    }

    fn parse(&mut self, line: &str) -> Result<Record, Cause> {
        let (mut record, mut cells) = (Record::default(), self.separator.split(line));
        for (field, column) in self.layout.fields().zip(1..) {
            let cell = cells.next();
            if let Some(field) = field {
                let cell = cell
                    .filter(|cell| !cell.is_empty())
                    .ok_or_else(|| format!("column {column} is missing or empty"))?;
                let number = self.numbers.parse(cell)?;
                if field.is_position() && !number.is_finite() {
                    return Err(format!("\"{cell}\" is not finite").into());
                }
                record.set(Some(field), number);
            }
        }
        match cells.find(|cell| !cell.is_empty()).filter(|cell| !is_comment(cell)) {
            Some(_) => Err(format!(
                "there are more than the {} columns of the other lines or of their names",
                self.layout.fields().len()
            )
            .into()),
            None => Ok(record),
        }
    }
}
