#pragma once

namespace heddle::command {

enum ExitStatus { success = 0, wrong_result = 1, refused = 2 };

}  // namespace heddle::command
