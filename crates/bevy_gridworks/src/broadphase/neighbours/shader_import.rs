//! Offers the searches to Bevy's shaders, as `#import gridworks::neighbours`.
//!
//! It is the text of [`neighbours_wgsl`], in which shader defs choose the bindings.

use bevy::prelude::*;
use gridworks_broadphase::neighbours::neighbours_wgsl;

const DEFAULT_GROUP: u32 = 1;
const DEFAULT_BINDING: u32 = 0;

#[derive(Resource)]
struct SearchShader {
    /// This keeps the shader loaded.
    _handle: Handle<Shader>,
}

/// Adds the shader, if the app has shaders.
pub(super) fn add_shader_import(app: &mut App) {
    let Some(mut shaders) = app.world_mut().get_resource_mut::<Assets<Shader>>() else {
        return;
    };
    let shader = Shader::from_wgsl(importable_wgsl(), "gridworks/neighbours.wgsl");
    let handle = shaders.add(shader);
    app.insert_resource(SearchShader { _handle: handle });
}

fn importable_wgsl() -> String {
    let mut text = neighbours_wgsl(DEFAULT_GROUP, DEFAULT_BINDING);
    for (name, default) in [
        ("NEIGHBOURS_GROUP", DEFAULT_GROUP),
        ("NEIGHBOURS_BINDING", DEFAULT_BINDING),
    ] {
        let fixed = format!("const {name}: u32 = {default}u;\n");
        let chosen = format!("const {name}: u32 = #{{{name}}}u;\n");
        text = text.replacen(
            &fixed,
            &format!("#ifdef {name}\n{chosen}#else\n{fixed}#endif\n"),
            1,
        );
    }
    format!("#define_import_path gridworks::neighbours\n\n{text}")
}
