//! Lists that keep only their latest items, so that a page cannot fill our memory.

/// Appends `item`. If the list already has `capacity` items, the oldest is dropped.
pub fn push_recent<T>(items: &mut Vec<T>, item: T, capacity: usize) {
    if items.len() == capacity {
        items.remove(0);
    }
    items.push(item);
}
