// The scene's cells, at whose start the moving meshes lie, for the kernels that write those.

#define_import_path gridworks::raygrid::moving::rows

@group(0) @binding(1) var<storage, read_write> rows: array<vec4u>;
