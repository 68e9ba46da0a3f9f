//! A name that our prelude shares with another would be ambiguous in a game that imports both, and fails to compile here.
//! `scripts/check-adoption` does the same with the parts of Bevy that the tests leave out.

#![deny(ambiguous_glob_reexports)]
#![allow(missing_docs)]

pub mod with_bevy {
    pub use {bevy::prelude::*, bevy_gridworks::prelude::*};
}

pub mod with_avian2d {
    pub use {avian2d::prelude::*, bevy_gridworks::prelude::*};
}

pub mod with_avian3d {
    pub use {avian3d::prelude::*, bevy_gridworks::prelude::*};
}
