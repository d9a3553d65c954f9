#include "tilec/Cache/MemoryStore.h"

using namespace tilec;

static size_t getCost(const Entry &entry) {
  size_t cost = sizeof(Entry) + entry.kernel.size() + entry.payload.size();
  for (const KeyField &field : entry.fields)
    cost += sizeof(KeyField) + field.text.size();
  return cost;
}

std::shared_ptr<const Entry> MemoryStore::find(const Key &key) {
  auto found = index.find(key);
  if (found == index.end())
    return nullptr;
  entries.splice(entries.begin(), entries, found->second);
  return entries.front();
}

void MemoryStore::insert(std::shared_ptr<const Entry> entry, size_t capacity) {
  size_t cost = getCost(*entry);
  if (cost > capacity || index.contains(entry->key))
    return;
  shrinkTo(capacity - cost);
  entries.push_front(std::move(entry));
  index[entries.front()->key] = entries.begin();
  bytes += cost;
}

void MemoryStore::shrinkTo(size_t limit) {
  for (; bytes > limit; entries.pop_back()) {
    bytes -= getCost(*entries.back());
    index.erase(entries.back()->key);
  }
}
