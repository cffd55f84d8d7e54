"""How often the search makes each move and each random choice. Kernels read these at run time."""

from typing import NamedTuple

from hgsfi_dist.expression.primitives import Op


class MoveWeights(NamedTuple):
    """One for each function in `genome.mutation.MOVES`."""

    multiply: float = 14
    add_term: float = 7
    delete: float = 10
    replace_factor: float = 10
    change_exponent: float = 8
    swap: float = 9
    relax: float = 4
    borrow: float = 6
    shake: float = 3
    wrap_factors: float = 20
    wrap_terms: float = 4
    factor_out: float = 6
    multiply_out: float = 2
    reshape: float = 16
    vary_exponent: float = 2
    mirror: float = 4
    by_ratio: float = 5


class Odds(NamedTuple):
    """Chances. Where several are alternatives, each applies to what the earlier ones leave."""

    # Mutation
    another_move: float = 0.25
    held_coefficient_loosened: float = 0.6
    multiplied_term_relaxed: float = 0.15
    relax_one_term: float = 0.6
    borrow_from_mate: float = 0.7
    borrowed_factor_replaces: float = 0.3
    new_term_from_zero: float = 0.5
    new_term_bare: float = 0.2
    new_term_like_sibling: float = 0.3
    new_term_monomial: float = 0.6
    exponent_freed: float = 0.3
    exponent_stepped: float = 0.5
    constant_shaken: float = 0.6
    shaken_sign: float = 0.15

    # Regrouping
    wrapped_factors_stay: float = 0.25
    wrapped_power_moves_out: float = 0.6
    wrapped_part_relaxed: float = 0.3
    power_altered: float = 0.3
    power_inverted: float = 0.6
    power_kept_outside: float = 0.4
    reshaped_further_up: float = 0.7
    reshaped_powers_too: float = 0.4
    reshaped_argument_kept: float = 0.75
    reshaped_power_moves_out: float = 0.75
    reshaped_term_relaxed: float = 0.7
    reshaped_term_alone: float = 0.5
    terms_get_a_factor: float = 0.5
    whole_sum_factored: float = 0.5
    mirror_negated: float = 0.5
    ratio_saturates: float = 0.5
    ratio_inverted: float = 0.5

    # A new factor
    factor_input: float = 0.17
    factor_kink: float = 0.02
    factor_relaxed: float = 0.2
    two_layers: float = 0.3
    input_exponent_fitted: float = 0.1
    signed_input_in_abs: float = 0.1
    factor_exponent_fitted: float = 0.2
    fitted_exponent_near_zero: float = 0.5
    function_raised: float = 0.35
    monomial_from_parent: float = 0.35
    monomial_inverted: float = 0.25
    monomial_ends: float = 0.5

    # Its argument
    argument_plain: float = 0.25
    plain_coefficient_one: float = 0.75
    second_term_in_log_or_wave: float = 0.3
    second_term_elsewhere: float = 0.1
    second_term_input: float = 0.35
    difference: float = 0.35
    wave_turns_often: float = 0.7
    exponential_decays: float = 0.7
    exponential_steep: float = 0.2

    # Textbook motifs
    factor_pair: float = 0.12
    factor_variable_power: float = 0.05
    input_plus_one: float = 0.05
    logarithm_of_it: float = 0.6
    power_of_one_plus: float = 0.3
    one_minus_function: float = 0.2
    peak: float = 0.25
    atom_pair: float = 0.25
    one_minus_exp: float = 0.55
    one_minus_cos: float = 0.5
    one_minus_not_plus: float = 0.8
    pair_multiplied: float = 0.5
    pair_subtracted: float = 0.7

    # Growth
    atom_from_parent: float = 0.1
    atom_monomial: float = 0.3
    relaxed_before_growth: float = 0.3
    relaxed_one_term: float = 0.7
    growth_on_a_term: float = 0.6
    basic_atoms_only: float = 0.3
    grown_as_factor: float = 0.3
    grown_as_exponential: float = 0.25
    grown_part_relaxed: float = 0.25


# How often each is drawn as a new factor, where a sum stands for a bracket.
FUNCTION_DRAWS = {
    **{Op.ADD: 48, Op.EXP: 24, Op.LOG: 12, Op.SIN: 8, Op.COS: 8, Op.TANH: 6, Op.TAN: 2, Op.ARCSIN: 2, Op.ARCTAN: 2},
    **{Op.ABS: 1, Op.MIN: 1, Op.MAX: 1, Op.STEP: 1, Op.ERF: 1},
}
OTHER_DRAWS = 4  # for any other function that the user names

WITHOUT_MOTIFS = (
    MoveWeights(vary_exponent=0, mirror=0),
    Odds(
        factor_pair=0,
        factor_variable_power=0,
        one_minus_function=0,
        peak=0,
        ratio_saturates=0,
        input_plus_one=0,
        atom_pair=0,
    ),
)
