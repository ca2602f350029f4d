#pragma once

#include <sys/wait.h>

#include <cstdlib>
#include <string>

#include "support/scratch_folder.hpp"

namespace accelsched::testing {

inline const std::string pack_samples = "pack --nodes nodes.csv --tasks tasks.csv ";

struct CommandResult {
  int status;
  std::string out;
  std::string err;
};

/// Runs the real `accelsched` in a folder that starts with copies of the sample files.
class Command {
 public:
  Command() {
    std::filesystem::copy(ACCELSCHED_SAMPLES, folder / ".",
                          std::filesystem::copy_options::recursive);
  }

  /// `environment` is a list of NAME=VALUE, as the shell takes it.
  [[nodiscard]] CommandResult run(const std::string& arguments,
                                  const std::string& environment = "") const {
    const ScratchFolder streams;
    const std::string line = "cd '" + folder / "." + "' && " + environment +
                             " '" ACCELSCHED_COMMAND "' " + arguments + " >'" + streams / "out" +
                             "' 2>'" + streams / "err" + "'";
    const int status = std::system(line.c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, streams.read("out"), streams.read("err")};
  }

  ScratchFolder folder;
};

}  // namespace accelsched::testing
