use crate::sites::NONE;

/// The nearest site of each texel, on the CPU.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub(crate) size: [u32; 2],
    /// For each texel, its site's row in the high half and column in the low half, or `NONE`.
    pub(crate) sites: Vec<u32>,
    /// For each texel, the label of the site on it.
    pub(crate) labels: Vec<u32>,
}

/// What a field knows about one texel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Nearest {
    /// The column and row of the site.
    pub site: [u32; 2],
    /// The site's label.
    pub label: u32,
    /// In texels, between centres.
    pub squared_distance: u32,
}

impl Nearest {
    /// In texels, between centres.
    pub fn distance(&self) -> f32 {
        (self.squared_distance as f32).sqrt()
    }
}

impl Field {
    /// Width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The nearest site of a texel. `None` outside the field, and everywhere in a field without sites.
    pub fn nearest(&self, [x, y]: [u32; 2]) -> Option<Nearest> {
        let [width, height] = self.size;
        let packed =
            (x < width && y < height).then(|| self.sites[(y * width + x) as usize]).filter(|&site| site != NONE)?;
        let site = [packed & 0xffff, packed >> 16];
        Some(Nearest {
            site,
            label: self.labels[(site[1] * width + site[0]) as usize],
            squared_distance: site[0].abs_diff(x).pow(2) + site[1].abs_diff(y).pow(2),
        })
    }

    /// [`Self::nearest`] for every texel, row by row.
    pub fn texels(&self) -> impl Iterator<Item = Option<Nearest>> {
        (0..self.size[1]).flat_map(move |y| (0..self.size[0]).map(move |x| self.nearest([x, y])))
    }
}
