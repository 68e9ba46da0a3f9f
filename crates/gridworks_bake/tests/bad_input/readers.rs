//! Each reader on mutations of a sound file. Checksums are mended, so that the checks behind them are reached.

use crate::mutations::fuzz;
use glam::{DVec3, IVec3, Vec3};
use gridworks_bake::cloud::vlod::{Entry, Header};
use gridworks_bake::volume::edits;
use gridworks_formats::{Cause, File, FileError, RawLayout};
use gridworks_volume::{Brush, ChunkKey, Texel, Volume, VolumeMaps, VoxelShape};
use std::io::Cursor;
use tiff::encoder::{Compression, TiffEncoder, colortype::GrayI16};
use tiff::tags::Tag;

const MIB: usize = 1 << 20;
const CLOUD: &[u8] = include_bytes!("../stored/version1.vlod");

/// Ends `bytes` with the CRC-32 of the rest.
fn seal(bytes: &mut [u8]) {
    if let Some((content, checksum)) = bytes.split_last_chunk_mut() {
        *checksum = crc32fast::hash(content).to_le_bytes();
    }
}

fn read_map(name: &str, bytes: Vec<u8>, layout: RawLayout) -> Result<(), FileError> {
    let map = File::new(name, bytes).map_with(layout)?;
    assert!(!map.samples().is_empty() && map.placement.is_none_or(|own| own.texel_size.is_finite()));
    Ok(())
}

#[test]
fn text_points() {
    for (name, text) in [
        ("a.xyz", "# A scan\n1.5 2 3 200 100 50\n4 5.5 6 0 255 0\n7 8 9.5 1 2 3\n"),
        ("a.csv", "\u{feff}\"X\";\"Y\";\"Z (m)\";Intensity;Class\r\n1,5;2;3;900;2\r\n4;5,5;6;17;6\r\n"),
        ("a.pts", "2\n1.5 2 3 -1200 200 100 50\n4 5.5 6 800 0 255 0\n1\n7 8 9.5 3 1 2 3\n"),
    ] {
        fuzz(text.as_bytes(), MIB, |bytes| {
            let cloud = File::new(name, bytes).points(&Default::default())?;
            assert!(cloud.positions.iter().all(|position| position.is_finite()));
            let counts = [cloud.colors.len(), cloud.intensities.len(), cloud.classes.len()];
            assert!(counts.iter().all(|&count| count == 0 || count == cloud.positions.len()));
            Ok::<_, FileError>(())
        });
    }
}

#[test]
fn raw_maps() {
    for size in [None, Some([8, 2])] {
        fuzz(&[7; 32], MIB, |bytes| read_map("a.r16", bytes, RawLayout { size, ..Default::default() }));
    }
}

#[test]
fn tiff_maps() {
    for compression in
        [Compression::Uncompressed, Compression::Lzw, Compression::Packbits, Compression::Deflate(Default::default())]
    {
        let mut bytes = Cursor::new(Vec::new());
        let mut encoder = TiffEncoder::new(&mut bytes).unwrap().with_compression(compression);
        let mut image = encoder.new_image::<GrayI16>(3, 4).unwrap();
        image.rows_per_strip(2).unwrap();
        image.encoder().write_tag(Tag::ModelPixelScaleTag, &[2.0, 2.0, 0.0][..]).unwrap();
        image.encoder().write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, 8.0, 60.0, 0.0][..]).unwrap();
        image.encoder().write_tag(Tag::GeoKeyDirectoryTag, &[1u16, 1, 0, 1, 1024, 0, 1, 2][..]).unwrap();
        image.encoder().write_tag(Tag::GdalNodata, "-9").unwrap();
        image.write_data(&[-9, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]).unwrap();
        fuzz(bytes.get_ref(), 8 * MIB, |bytes| read_map("a.tif", bytes, RawLayout::default()));
    }
}

#[test]
fn png_maps() {
    for depth in [png::BitDepth::Two, png::BitDepth::Sixteen] {
        let mut sound = Vec::new();
        let mut encoder = png::Encoder::new(&mut sound, 8, 3);
        encoder.set_depth(depth);
        encoder.write_header().unwrap().write_image_data(&vec![27; 3 * depth as usize]).unwrap();
        fuzz(&sound, 8 * MIB, |mut bytes| {
            // After the signature, each chunk is a length, a name, its data, and a checksum of those two.
            let mut at = 8;
            while let Some(length) = bytes.get(at..at + 4).map(|own| u32::from_be_bytes(own.try_into().unwrap()))
                && let Some(chunk) = bytes[at + 4..].get_mut(..length as usize + 8)
            {
                seal(chunk);
                chunk[length as usize + 4..].reverse();
                at += length as usize + 12;
            }
            read_map("a.png", bytes, RawLayout::default())
        });
    }
}

/// Reads the node at `entry` and all below it, each as if its parent held the right checksum.
fn read_nodes(bytes: &[u8], entry: Entry, level: u32) -> Result<(), Cause> {
    const CHECKSUM_WORD: usize = 5;
    let own = bytes.get(entry.offset as usize..).unwrap_or_default();
    let mut words: [u32; 8] = bytemuck::cast(entry);
    words[CHECKSUM_WORD] = crc32fast::hash(own.get(..entry.bytes as usize).unwrap_or_default());
    let content = bytemuck::cast::<_, Entry>(words).read(level, own)?;
    assert!([0, content.samples.len()].contains(&content.samples.intensities.len()));
    content.children.into_iter().flatten().try_for_each(|child| read_nodes(bytes, child.key, level + 1))
}

fn cloud_header() -> &'static [u8] {
    (0..CLOUD.len()).map(|end| &CLOUD[..end]).find(|start| Header::from_bytes(start).is_ok()).unwrap()
}

#[test]
fn a_header_with_bounds_inside_out_or_a_range_that_is_not_finite_is_refused() {
    let (least_x, lowest_height, highest_intensity) = (48, 104, 128);
    for (at, value) in [(least_x, 1e9), (lowest_height, f64::NAN), (highest_intensity, f64::INFINITY)] {
        let mut bytes = cloud_header().to_vec();
        bytes[at..][..8].copy_from_slice(&value.to_le_bytes());
        seal(&mut bytes);
        assert_eq!(Header::from_bytes(&bytes).unwrap_err().to_string(), "the file's header is damaged");
    }
}

#[test]
fn baked_clouds() {
    let header_bytes = cloud_header().len();
    fuzz(CLOUD, MIB, |mut bytes| {
        bytes.get_mut(..header_bytes).map(seal);
        let Header { facts, root, .. } = Header::read(Cursor::new(&bytes))?;
        assert!(facts.cube.position([u32::MAX; 3]).is_finite());
        assert!(facts.bounds.is_none_or(|bounds| bounds.min.cmple(bounds.max).all()));
        assert!(facts.usual_heights.iter().chain(&facts.usual_intensities).all(|value| value.is_finite()));
        read_nodes(&bytes, root, 0)
    });
}

#[test]
fn saved_edits() {
    let maps = VolumeMaps::from_fn([70, 3], |x, _| Texel::new(1, -4, x as i16 % 5)).unwrap();
    let mut volume = Volume::from_maps(vec![maps], Default::default(), &Default::default()).unwrap();
    volume.edit(Brush::Clear, VoxelShape::Sphere(Vec3::new(64.0, 0.0, 1.0), 2.0)).unwrap();
    volume.edit(Brush::Set(10), VoxelShape::Box(IVec3::new(63, 6, 0), IVec3::new(65, 9, 1))).unwrap();
    fuzz(&edits::to_bytes(&volume), 4 * MIB, |mut bytes| {
        seal(&mut bytes);
        let file = File::new("a.edits", bytes);
        edits::load(&mut volume, &file)?;
        assert!(edits::to_bytes(&volume) == file.bytes());
        assert!(volume.mesh(ChunkKey::root(volume.size()), &|_| false).triangle_count() > 0);
        let hit = volume.cast_ray(DVec3::new(64.5, 4e4, 1.5), DVec3::NEG_Y, 1e5, |_| true);
        assert_eq!(hit.map(|hit| hit.voxel.y), volume.top([64, 1].into()));
        volume.edit(Brush::Clear, VoxelShape::Box(IVec3::new(60, i32::MIN, 0), IVec3::MAX)).unwrap();
        assert_eq!(volume.column([64, 1].into()), []);
        Ok::<_, FileError>(())
    });
}
