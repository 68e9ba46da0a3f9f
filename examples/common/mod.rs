//! What the larger examples share: a window or none, a camera to fly, a panel, and a picture of
//! the finished scene. Start at [`app::new_app`].
//!
//! The `basic_*` examples and the tutorial use none of this.

#![allow(dead_code, reason = "no one example needs all of it")]

pub mod adapter;
pub mod app;
pub mod bodies;
pub mod camera;
pub mod capture;
pub mod faults;
pub mod flight;
pub mod kernels;
pub mod output;
pub mod panel;
pub mod random;
