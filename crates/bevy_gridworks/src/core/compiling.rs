//! A pipeline that is compiled on a thread of its own, so that no frame waits for it.

use std::thread::JoinHandle;

/// When kernels and pipelines are compiled. It follows Bevy's choice for its own pipelines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CompileMode {
    /// On another thread.
    Background,
    /// In the first frame that needs them.
    Synchronous,
}

/// What a compiler has made, or is making.
pub(crate) struct Compiling<T> {
    thread: Option<JoinHandle<T>>,
    result: Option<T>,
}

impl<T: Send + 'static> Compiling<T> {
    pub fn start(mode: CompileMode, compile: impl FnOnce() -> T + Send + 'static) -> Self {
        match mode {
            CompileMode::Background => {
                let builder = std::thread::Builder::new().name("Gridworks compiler".into());
                let thread = builder.spawn(compile);
                Self {
                    thread: Some(thread.expect("the system starts no more threads")),
                    result: None,
                }
            }
            CompileMode::Synchronous => Self {
                thread: None,
                result: Some(compile()),
            },
        }
    }

    /// The result, once it is there.
    pub fn finished(&mut self) -> Option<&mut T> {
        if let Some(thread) = self.thread.take_if(|thread| thread.is_finished()) {
            match thread.join() {
                Ok(result) => self.result = Some(result),
                Err(panic) => std::panic::resume_unwind(panic),
            }
        }
        self.result.as_mut()
    }
}

impl<T> Drop for Compiling<T> {
    /// Waits for the thread, since a driver may crash if the program exits under it.
    fn drop(&mut self) {
        if let Some(thread) = self.thread.take() {
            // Nobody is left to take its result.
            let _ = thread.join();
        }
    }
}
