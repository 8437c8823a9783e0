// What Linux tells and takes about other processes, through /proc. Each function does nothing where
// that is missing.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace delcheck {

// Resident memory that no file backs.
double PrivateMebibytes(pid_t pid);

double MachineMebibytes();
// How much more it may map under the limits that it inherited from us. Absent if there are none.
std::optional<double> MebibytesBelowLimit(pid_t pid);
// How often the kernel has ended a process for lack of memory.
int64_t OutOfMemoryKills();

// When the machine runs out of memory, the kernel is to end this process before any other.
void SacrificeFirst(pid_t pid);

// An entry for a child's environment that no other process has. Its descendants inherit it, also
// those that leave its group and its session, as a daemon does.
std::string NewFamilyMark();
void KillFamily(const std::string& mark);

}  // namespace delcheck
