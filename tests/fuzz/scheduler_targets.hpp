#pragma once

#include <accelsched/io/files.hpp>

namespace accelsched::fuzz {

void play_log(const io::TextFile& file);
void restore_cluster(const io::TextFile& file);
void restore_scheduler(const io::TextFile& file);

}  // namespace accelsched::fuzz
