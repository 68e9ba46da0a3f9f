//! Gives the fixed schedules pairs of their own, and searches after each tick in which bodies move.

use super::gather::TickGatherer;
use super::overlaps::{OverlapEnded, OverlapStarted, Overlaps};
use super::receive::Views;
use super::same_step::run_near_threads;
use super::settings::BroadphaseSettings;
use super::submit::{Routing, Submitter};
use super::triggers::{has_triggers_to_tell, tell_triggers};
use super::view::Output;
use bevy::app::FixedMainScheduleOrder;
use bevy::ecs::change_detection::Tick;
use bevy::ecs::schedule::{ScheduleLabel, SingleThreadedExecutor};
use bevy::ecs::system::SystemChangeTick;
use bevy::prelude::*;

/// The fixed schedules wait for this many ticks at most while the frames' view holds a burst of
/// messages.
const MAX_WAITING_TICKS: u32 = 8;

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct BeforeTick;

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct AfterTick;

/// The resources of the view that is not in use: the ticks' during a frame, and the frames' during
/// a tick.
#[derive(Resource, Default)]
struct SetAside {
    overlaps: Overlaps,
    overlaps_changed: Tick,
    started: Messages<OverlapStarted>,
    ended: Messages<OverlapEnded>,
}

#[derive(Resource, Default)]
struct Ticks {
    /// When the tick that is running began.
    start: Tick,
    /// How many ticks in a row have waited for the frames' view.
    waiting_count: u32,
}

pub(super) fn add_tick_schedules(app: &mut App) {
    let mut before = Schedule::new(BeforeTick);
    let mut after = Schedule::new(AfterTick);
    before
        .set_executor(SingleThreadedExecutor::new())
        .add_systems(begin_tick);
    let tell = tell_triggers.run_if(has_triggers_to_tell);
    after
        .set_executor(SingleThreadedExecutor::new())
        .add_systems((search_tick, end_tick, tell).chain());
    app.init_resource::<SetAside>()
        .init_resource::<Ticks>()
        .add_schedule(before)
        .add_schedule(after);
    let mut order = app.world_mut().resource_mut::<FixedMainScheduleOrder>();
    order.insert_before(FixedFirst, BeforeTick);
    order.insert_after(FixedLast, AfterTick);
}

impl SetAside {
    fn swap(&mut self, output: &mut Output) {
        let overlaps_changed = output.overlaps.last_changed();
        std::mem::swap(
            output.overlaps.bypass_change_detection(),
            &mut self.overlaps,
        );
        output.overlaps.set_last_changed(self.overlaps_changed);
        self.overlaps_changed = overlaps_changed;
        std::mem::swap(output.started.bypass_change_detection(), &mut self.started);
        std::mem::swap(output.ended.bypass_change_detection(), &mut self.ended);
    }
}

fn begin_tick(
    mut output: Output,
    mut set_aside: ResMut<SetAside>,
    mut views: ResMut<Views>,
    mut ticks: ResMut<Ticks>,
    routing: Res<Routing>,
    settings: Res<BroadphaseSettings>,
    now: SystemChangeTick,
) {
    ticks.start = now.this_run();
    // Two bursts at once would double the memory. It does not matter when ticks hear of what frames
    // have moved.
    let waits = views.of_frames.holds_burst()
        && !routing.ticks_move_bodies
        && ticks.waiting_count < MAX_WAITING_TICKS;
    ticks.waiting_count = if waits { ticks.waiting_count + 1 } else { 0 };

    set_aside.swap(&mut output);
    output.started.bypass_change_detection().update();
    output.ended.bypass_change_detection().update();
    if views.of_ticks.has_unshown_changes() && !waits {
        views.of_ticks.show(&mut output, settings.sends_messages);
    }
}

fn end_tick(mut output: Output, mut set_aside: ResMut<SetAside>, mut views: ResMut<Views>) {
    views.of_ticks.free_burst(&mut output);
    set_aside.swap(&mut output);
}

fn search_tick(gatherer: TickGatherer, mut submitter: Submitter, ticks: Res<Ticks>) {
    let moved = gatherer.moved_since(ticks.start);
    submitter.routing.ticks_move_bodies |= !moved.is_empty();
    if !submitter.routing.ticks_move_bodies {
        return;
    }

    run_near_threads(moved.changed.is_worth_threads(), || {
        gatherer.gather(&moved, &mut submitter.slots);
        if submitter.slots.has_changed() {
            submitter.search();
        }
    });
}
