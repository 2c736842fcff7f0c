//! Which of some offered walks are by one person. Walks are known here only by their numbers.

use super::Doubt;

/// The evidence that walks are by one person.
pub trait Weigh {
    /// Whether the person has walks that are beyond question.
    fn has_trusted(&self) -> bool;
    /// For `walk` being by whoever made the `others` and, if asked, the trusted walks.
    fn against(&self, walk: usize, others: &[usize], with_trusted: bool) -> f32;
}

/// The evidence that a group of walks needs to join the person's.
#[derive(Debug, Clone, Copy)]
pub struct Bars {
    /// For the likeliest group.
    pub first: f32,
    /// For each one after it.
    pub later: f32,
}

/// Splits so many walks into groups that are each surely by one person. A group takes the likeliest walk first.
pub fn group_by_walker(scale: &impl Weigh, walks: usize, needed: f32) -> Vec<Vec<usize>> {
    let mut left: Vec<_> = (0..walks).collect();
    let mut groups = Vec::new();
    while !left.is_empty() {
        let mut group = vec![left.remove(0)];
        while let Some(place) = best_above(needed, left.iter().map(|&walk| scale.against(walk, &group, false))) {
            group.push(left.remove(place));
        }
        groups.push(group);
    }
    groups
}

/// The walks of these groups that are not the person's, and why.
pub fn outsiders(scale: &impl Weigh, mut groups: Vec<Vec<usize>>, bars: Bars) -> Vec<(usize, Doubt)> {
    let mut own = Vec::new();
    if !scale.has_trusted()
        && let Some(largest) = (0..groups.len()).max_by_key(|&place| groups[place].len())
    {
        own = groups.remove(largest);
    }
    let mean = |group: &[usize], own: &[usize]| {
        group.iter().map(|&walk| scale.against(walk, own, true)).sum::<f32>() / group.len() as f32
    };
    let mut needed = bars.first;
    while let Some(place) = best_above(needed, groups.iter().map(|group| mean(group, &own))) {
        own.extend(groups.remove(place));
        needed = bars.later;
    }

    // A stranger's walk may have been grouped with one of the person's by chance, but will not match the rest.
    let matches_the_rest = |walk: &usize| {
        let rest: Vec<_> = own.iter().copied().filter(|other| other != walk).collect();
        rest.len() < 2 || scale.against(*walk, &rest, true) > bars.first
    };
    let (own, strays): (Vec<_>, Vec<_>) = own.iter().copied().partition(matches_the_rest);
    groups.extend(strays.into_iter().map(|walk| vec![walk]));

    let others = groups.iter().flatten().copied();
    if !scale.has_trusted() && groups.iter().any(|group| group.len() >= own.len()) {
        return others.chain(own).map(|walk| (walk, Doubt::Undecided)).collect();
    }
    others.map(|walk| (walk, Doubt::Stranger)).collect()
}

/// The place of the highest score, if that is above `needed`.
fn best_above(needed: f32, scores: impl Iterator<Item = f32>) -> Option<usize> {
    let passing = scores.enumerate().filter(|&(_, score)| score > needed);
    passing.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(place, _)| place)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LISTED: Bars = Bars { first: 0.0, later: 0.0 };
    const WATCHED: Bars = Bars { first: -3.0, later: 3.0 };

    /// Walks as points on a line. One scores 10 at the mean of the others, and 1 less for each unit away from it.
    struct Line<'a> {
        trusted: &'a [f32],
        offered: &'a [f32],
    }

    impl Weigh for Line<'_> {
        fn has_trusted(&self) -> bool {
            !self.trusted.is_empty()
        }

        fn against(&self, walk: usize, others: &[usize], with_trusted: bool) -> f32 {
            let trusted = self.trusted.iter().copied().filter(|_| with_trusted);
            let points: Vec<_> = others.iter().map(|&other| self.offered[other]).chain(trusted).collect();
            10.0 - (self.offered[walk] - points.iter().sum::<f32>() / points.len() as f32).abs()
        }
    }

    /// A letter for each offered walk: kept, stranger or undecided.
    fn screen(trusted: &[f32], offered: &[f32], bars: Bars) -> String {
        let line = Line { trusted, offered };
        let mut letters = vec!['k'; offered.len()];
        for (walk, doubt) in outsiders(&line, group_by_walker(&line, offered.len(), 3.0), bars) {
            letters[walk] = if doubt == Doubt::Stranger { 's' } else { 'u' };
        }
        letters.into_iter().collect()
    }

    #[test]
    fn the_majority_is_the_person_wherever_the_strangers_come() {
        assert_eq!(screen(&[], &[30.0, 0.0, 1.0, 0.5], LISTED), "skkk");
        assert_eq!(screen(&[], &[0.0, 30.0, 1.0, 30.5, 0.5], LISTED), "ksksk");
        assert_eq!(screen(&[], &[30.0, 0.0, -30.0, 1.0], LISTED), "sksk");
    }

    #[test]
    fn a_tie_keeps_nothing() {
        assert_eq!(screen(&[], &[0.0, 30.0], LISTED), "uu");
        assert_eq!(screen(&[], &[0.0, 30.0, 1.0, 31.0], LISTED), "uuuu");
        assert_eq!(screen(&[], &[0.0], LISTED), "k");
    }

    #[test]
    fn other_days_join_though_they_are_not_like_each_other() {
        assert_eq!(screen(&[], &[8.0, 0.0, -7.5, 0.5, -0.5, 0.0], LISTED), "kkkkkk");
        assert_eq!(screen(&[], &[0.0, 8.0], LISTED), "kk");
    }

    #[test]
    fn trusted_walks_outweigh_any_number_of_offered_ones() {
        assert_eq!(screen(&[0.0, 1.0], &[30.0, 30.0, 31.0, 2.0], LISTED), "sssk");
    }

    #[test]
    fn an_operator_vouches_for_one_walker_only() {
        assert_eq!(screen(&[0.0, 0.0], &[12.0, 11.5], LISTED), "ss");
        assert_eq!(screen(&[0.0, 0.0], &[12.0, 11.5], WATCHED), "kk");
        assert_eq!(screen(&[0.0; 40], &[-12.0, 11.0], WATCHED), "sk");
    }

    #[test]
    fn a_stranger_who_is_near_one_walk_is_not_carried_in_by_it() {
        assert_eq!(screen(&[], &[11.5, 5.0, 2.0, 0.0, 0.0, -1.0], LISTED), "skkkkk");
    }
}
