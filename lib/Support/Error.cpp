#include "tilec/Support/Error.h"

std::string tilec::Error::str() const {
  std::string text;
  if (location)
    text = location->file + ":" + std::to_string(location->line) + ":" +
           std::to_string(location->column) + ": ";
  text += "error: " + message;
  if (!details.empty())
    text += "\n" + details;
  return text;
}
