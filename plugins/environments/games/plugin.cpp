#include "achieve31.hpp"
#include "blackjack.hpp"
#include "blackjack_ace11.hpp"
#include "tic_tac_toe.hpp"

RLHOST_PLUGIN(games::Achieve31, games::Blackjack, games::BlackjackAce11, games::TicTacToe)
