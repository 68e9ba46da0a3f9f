//! Point, map and mesh readers for Gridworks
