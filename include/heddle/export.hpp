#pragma once

/// Marks what libheddle.so exports. Everything else in it is hidden.
#define HEDDLE_API __attribute__((visibility("default")))
