// The queue of the kernels that cast, and the filters that `read_filters` has left there.

#define_import_path gridworks::raygrid::ray_filters

#import gridworks::constants::WORDS_PER_FILTER
#import gridworks::raygrid::batch::{Queue, params}
#import gridworks::raygrid::filter::RayGridFilter

@group(0) @binding(8) var<storage, read_write> queue: Queue;

fn filter_at(index: u32) -> RayGridFilter {
    var cast_filter = RayGridFilter(params.layers, 0u, 0u, params.back_faces);
    if params.first_filter != 0u {
        let place = params.first_filter + WORDS_PER_FILTER * index;
        cast_filter.layers = queue.words[place];
        cast_filter.first_ignored = queue.words[place + 1u];
        cast_filter.ignored_count = queue.words[place + 2u];
    }
    return cast_filter;
}
