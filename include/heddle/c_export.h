#pragma once

#ifdef __cplusplus
#define HEDDLE_C_API extern "C" __attribute__((visibility("default")))
#else
#define HEDDLE_C_API __attribute__((visibility("default")))
#endif
