#include "tilec/Cache/Explain.h"
#include "tilec/Support/Bytes.h"

#include <algorithm>

using namespace tilec;

static std::string abbreviate(const Key &key) {
  return toHex(key).substr(0, 16);
}

std::string tilec::describe(const Entry &entry) {
  return entry.kernel + " for " + entry.target + ", " + entry.kind + " " +
         abbreviate(entry.key);
}

/// Each field of `entry` that `other` lacks, or has with another value.
static std::vector<std::string> listDifferences(const Entry &entry,
                                                const Entry &other) {
  std::vector<std::string> differences;
  for (const KeyField &field : entry.fields) {
    auto old = std::ranges::find(other.fields, field.name, &KeyField::name);
    if (old == other.fields.end())
      differences.push_back(field.name + " (new)");
    else if (old->digest != field.digest && old->text == field.text)
      differences.push_back(field.name);
    else if (old->digest != field.digest)
      differences.push_back(field.name + " ('" + old->text + "' -> '" +
                            field.text + "')");
  }
  return differences;
}

/// A kernel's code and its tunings have unrelated keys.
static bool shareFirstField(const Entry &entry, const Entry &other) {
  return entry.fields.empty() || other.fields.empty() ||
         entry.fields.front().name == other.fields.front().name;
}

std::string tilec::explainMiss(const Entry &entry,
                               std::span<const Entry> others) {
  const Entry *nearest = nullptr;
  std::vector<std::string> fewest;
  for (const Entry &other : others) {
    if (other.kernel != entry.kernel || !shareFirstField(entry, other))
      continue;
    if (other.key == entry.key)
      return "its entry cannot be read";
    // With no difference, `other` is made from `entry`, as a cubin from PTX.
    std::vector<std::string> differences = listDifferences(entry, other);
    if (!differences.empty() &&
        (!nearest || std::pair(differences.size(), nearest->created) <
                         std::pair(fewest.size(), other.created))) {
      nearest = &other;
      fewest = std::move(differences);
    }
  }
  if (!nearest)
    return "the cache has no earlier entry of this kernel";

  std::string text = "differs from " + abbreviate(nearest->key) + " in ";
  for (const std::string &difference : fewest)
    text += (&difference == fewest.data() ? "" : ", ") + difference;
  return text;
}
