//! Large working buffers, whose allocation may fail.

use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use crate::error::{Error, Result};

/// Floats whose memory the system supplies as it is first written.
pub struct Cells(NonNull<[f64]>);

// SAFETY: `Cells` owns its floats, as a `Box<[f64]>` does.
unsafe impl Send for Cells {}
// SAFETY: as above.
unsafe impl Sync for Cells {}

impl Cells {
    pub fn zeros(count: usize) -> Result<Self> {
        let refusal = || Error::OutOfMemory(8.0 * count as f64);
        let layout = Layout::array::<f64>(count.max(1)).map_err(|_| refusal())?;
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc_zeroed(layout) }).ok_or_else(refusal)?;
        Ok(Self(NonNull::slice_from_raw_parts(
            start.cast(),
            count.max(1),
        )))
    }
}

impl Default for Cells {
    fn default() -> Self {
        Self(NonNull::slice_from_raw_parts(NonNull::dangling(), 0))
    }
}

impl Deref for Cells {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        // SAFETY: the floats are initialised and ours.
        unsafe { self.0.as_ref() }
    }
}

impl DerefMut for Cells {
    fn deref_mut(&mut self) -> &mut [f64] {
        // SAFETY: the floats are initialised and ours.
        unsafe { self.0.as_mut() }
    }
}

impl Drop for Cells {
    fn drop(&mut self) {
        if !self.is_empty() {
            // SAFETY: this is the layout that `zeros` allocated.
            unsafe { dealloc(self.0.as_ptr().cast(), Layout::for_value::<[f64]>(self)) }
        }
    }
}
