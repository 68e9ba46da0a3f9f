//! From a line to its cells, and from a cell to its number.

/// What stands between cells. `None` is any run of spaces and tabs.
#[derive(Clone, Copy)]
pub(super) struct Separator(Option<char>);

impl Separator {
    pub fn of(line: &str) -> Self {
        if let Some(mark) = [';', '|'].into_iter().find(|&mark| line.contains(mark)) {
            return Self(Some(mark));
        }
        if line.trim().matches('\t').count() >= 2 && !line.contains(",\t") && line.contains(char::is_alphabetic) {
            // Text cells may hold spaces, and empty ones keep their place.
            return Self(Some('\t'));
        }
        // In "1,5 2,5 3,5" the commas are decimal marks.
        let is_number = |word: &str| !word.starts_with(',') && !word.ends_with(',') && word.matches(',').count() <= 1;
        let has_three_numbers = line.split_whitespace().count() >= 3 && line.split_whitespace().all(is_number);
        Self((line.contains(',') && !has_three_numbers).then_some(','))
    }

    /// The cells, without quotes or spaces around them.
    pub fn split(self, line: &str) -> impl Iterator<Item = &str> {
        let mut is_quoted = false;
        let ends_cell = move |letter: char| {
            is_quoted ^= letter == '"';
            !is_quoted && self.0.map_or(letter.is_whitespace(), |mark| letter == mark)
        };
        line.split(ends_cell)
            .filter(move |cell| self.0.is_some() || !cell.is_empty())
            .map(|cell| cell.trim().trim_matches('"').trim())
    }

    /// The first of `cells` with a mark, if they look like whole numbers that a spreadsheet has grouped in thousands:
    /// some like 950, and all others like 1,200. Where semicolons separate, a point is such a mark too.
    pub fn first_grouped<'a>(self, cells: impl Iterator<Item = &'a str>) -> Option<&'a str> {
        let marks: &[char] = if self.0 == Some(';') { &[',', '.'] } else { &[','] };
        let is_group = |digits: &str| (1..=3).contains(&digits.len()) && digits.bytes().all(|own| own.is_ascii_digit());
        let (mut first, mut has_plain) = (None, false);
        for cell in cells {
            let digits = cell.trim_start_matches(['-', '\u{2212}']);
            match digits.split_once(marks) {
                None if is_group(digits) => has_plain = true,
                Some((high, low)) if is_group(high) && !high.starts_with('0') && low.len() == 3 => {
                    first = first.or(Some(cell));
                }
                _ => return None,
            }
        }
        first.filter(|_| has_plain)
    }
}

/// Reads numbers with either decimal mark, as long as a file keeps to one.
#[derive(Default)]
pub(super) struct Numbers {
    mark: Option<char>,
}

impl Numbers {
    pub fn parse(&mut self, cell: &str) -> Result<f64, String> {
        let number = cell.parse().or_else(|_| cell.replacen(',', ".", 1).replace('\u{2212}', "-").parse());
        let number: f64 = number.map_err(|_| format!("\"{cell}\" is not a number such as -1234.5"))?;
        match cell.chars().find(|letter| matches!(letter, '.' | ',')) {
            Some(mark) if *self.mark.get_or_insert(mark) != mark => Err(format!(
                "\"{cell}\" has another decimal mark than the numbers before it; write none with a thousands mark"
            )),
            _ => Ok(number),
        }
    }
}
