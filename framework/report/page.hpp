// Declares the files of page/, which the build embeds.
#pragma once

#include <span>
#include <string_view>

namespace rlhost::framework {

extern const std::string_view page_head, page_style;
std::span<const std::string_view> get_page_scripts();

}  // namespace rlhost::framework
