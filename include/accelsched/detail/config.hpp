#pragma once

// The core can be used from its headers alone, or linked as `accelsched::compiled`.
//
// A header `name.hpp` declares its heavy functions, and `name.ipp` defines them with
// `ACCELSCHED_INLINE`. By default the header includes the definitions at its end. Linking
// `accelsched::compiled` defines `ACCELSCHED_COMPILED`, and then only src/compiled includes them.

#ifdef ACCELSCHED_COMPILED
#define ACCELSCHED_INLINE
#else
#define ACCELSCHED_INLINE inline
#endif
