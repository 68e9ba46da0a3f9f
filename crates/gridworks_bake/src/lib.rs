//! Recipes and baked files for Gridworks
