// Only compiled. At -O3 g++ vectorises the copy in `reserve`, and warns unless it knows that it is short.
#include "kiln/util/list.hpp"

void copy_name(kiln::detail::list<char>& to) { to.assign("main", 5); }
