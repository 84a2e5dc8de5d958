#pragma once

#include "model/outline.h"
#include "session/non_finite.h"
#include "wire/forms.h"
#include "wire/kept_caches.h"

// Makes a form of each record and message in messages.inc.
namespace isonnx::wire {

// Visit<Form>::fields(value, action) calls action(form of the field, member) for each field.
template <typename Form>
struct Visit;

template <typename Form, typename Content>
struct Composite {
  using Type = Content;

  // Templates, so that only the ways which a command uses have to exist.
  static void read(MessageReader& in, auto& value) {
    Visit<Form>::fields(value,
                        [&]<typename Field>(Field*, auto& member) { Field::read(in, member); });
  }
  static void write(MessageWriter& out, const auto& value) {
    Visit<Form>::fields(
        value, [&]<typename Field>(Field*, const auto& member) { Field::write(out, member); });
  }
};

#define RECORD(name, type, members) \
  struct name : Composite<name, type> {};
#define MESSAGE(name, members)          \
  struct name : Composite<name, name> { \
    members                             \
  };
#define FIELD(name, form) form::Type name;
#include "wire/messages.inc"
#undef RECORD
#undef MESSAGE
#undef FIELD

#define RECORD(name, type, ...) MESSAGE(name, __VA_ARGS__)
#define MESSAGE(name, ...)                                                                  \
  template <>                                                                               \
  struct Visit<name> {                                                                      \
    static void fields([[maybe_unused]] auto& value, [[maybe_unused]] const auto& action) { \
      __VA_ARGS__                                                                           \
    }                                                                                       \
  };
#define FIELD(name, form) action(static_cast<form*>(nullptr), value.name);
#include "wire/messages.inc"
#undef RECORD
#undef MESSAGE
#undef FIELD

}  // namespace isonnx::wire
