#include "IRText.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

static constexpr size_t maxNesting = 200;
static constexpr size_t maxWordLength = 1000;

static bool isWordCharacter(char c) {
  return llvm::isAlnum(c) || StringRef("_$.").contains(c);
}

static bool isNameCharacter(char c) { return isWordCharacter(c) || c == '-'; }

/// The length of the token that `text` starts with.
static size_t measureToken(StringRef text) {
  if (text.starts_with("->"))
    return 2;
  if (text.starts_with('"')) {
    size_t end = 1;
    while (end < text.size() && text[end] != '"')
      end += text[end] == '\\' ? 2 : 1;
    return end + 1;
  }
  if (text.starts_with('@'))
    return 1 + text.drop_front().take_while(isWordCharacter).size();
  if (!text.empty() && StringRef("%#!^").contains(text[0]))
    return 1 + text.drop_front().take_while(isNameCharacter).size();
  return std::max<size_t>(1, text.take_while(isWordCharacter).size());
}

/// Takes a word, a name with its sigil, a string, an arrow or one character
/// from the front of `text`, after any space and comments. Empty at the end.
static StringRef takeToken(StringRef &text) {
  constexpr StringRef spaces(" \t\r\n\0", 5);
  for (text = text.ltrim(spaces); text.starts_with("//");
       text = text.ltrim(spaces))
    text = text.substr(text.find_first_of("\r\n"));
  StringRef token = text.take_front(measureToken(text));
  text = text.drop_front(token.size());
  return token;
}

std::optional<std::string> tilec::findParsingHazard(std::string_view text) {
  std::string closers;
  for (StringRef rest = text, token; !(token = takeToken(rest)).empty();) {
    if (size_t kind = StringRef("([{<").find(token[0]); kind != token.npos)
      closers += ")]}>"[kind];
    else if (closers.ends_with(token[0]))
      closers.pop_back();

    if (closers.size() > maxNesting)
      return "brackets nest more than " + std::to_string(maxNesting) + " deep";
    // Their expressions nest with no brackets.
    if (token == "affine_map" || token == "affine_set")
      return "tile IR has no use for '" + token.str() + "'";
    // These take quadratic time. After a `?`, a shape goes on with an `x`.
    if (isWordCharacter(token[0]) && token.size() > maxWordLength)
      return "a word, a number or a shape has more than " +
             std::to_string(maxWordLength) + " characters";
  }
  return std::nullopt;
}

bool tilec::definesAliases(std::string_view text) {
  bool followsName = false;
  for (StringRef rest = text, token; !(token = takeToken(rest)).empty();) {
    if (followsName && token == "=")
      return true;
    followsName = token[0] == '#' || token[0] == '!';
  }
  return false;
}
