//! What posing works out once for a rig, off the UI thread.

use std::sync::{Arc, Weak};

use mimique_edit::{Dragger, Jaw};
use mimique_muscle::Poser;
use mimique_rig::Rig;

use crate::desk::Desk;
use crate::tasks::Task;

type MaybePoser<'a> = Option<Poser<'a>>;

self_cell::self_cell!(
    struct Held {
        owner: Arc<Rig>,
        #[covariant]
        dependent: MaybePoser,
    }
);

pub(super) struct Kit {
    held: Held,
    /// There is none for a muscle rig, whose poser drags.
    pub dragger: Option<Dragger>,
    pub jaw: Option<Jaw>,
    /// The size of the head in metres.
    pub size: f32,
}

impl Kit {
    pub fn rig(&self) -> &Arc<Rig> {
        self.held.borrow_owner()
    }

    pub fn poser(&self) -> Option<&Poser<'_>> {
        self.held.borrow_dependent().as_ref()
    }
}

#[derive(Default)]
pub(super) struct Kits {
    ready: Option<Arc<Kit>>,
    /// The rig that was last asked for.
    asked: Weak<Rig>,
    task: Option<Task<Kit>>,
}

impl Kits {
    pub fn prepare(&mut self, desk: &mut Desk) {
        let rig = desk.rig();
        if self.asked.as_ptr() != Arc::as_ptr(&rig) {
            self.asked = Arc::downgrade(&rig);
            self.task = Some(desk.quietly(move |_| {
                let held = Held::try_new(rig, |rig| {
                    rig.muscles.as_ref().map(|_| Poser::new(rig)).transpose()
                })?;
                let rig = held.borrow_owner();
                Ok(Kit {
                    dragger: rig.muscles.is_none().then(|| Dragger::new(rig)),
                    jaw: Jaw::new(rig),
                    size: rig.head_size(),
                    held,
                })
            }));
        }
        if let Some((kit, _)) = self.task.as_ref().and_then(Task::poll) {
            (self.ready, self.task) = (desk.or_fail(kit).map(Arc::new), None);
        }
    }

    pub fn of(&self, rig: &Arc<Rig>) -> Option<Arc<Kit>> {
        self.ready.clone().filter(|kit| Arc::ptr_eq(kit.rig(), rig))
    }
}
