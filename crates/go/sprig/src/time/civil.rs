//! The Gregorian calendar, for any year: Go's times reach far beyond the 9999 of date crates.

pub(super) const DAY: i64 = 86_400;
/// The calendar repeats after 400 years.
pub(super) const DAYS_PER_ERA: i64 = 146_097;
/// Days since 1 March of year 0. Counting years from March puts the leap day last.
const DAYS_TO_1970: i64 = 719_468;

pub(super) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub(super) const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/// What a calendar and a clock show. Months and days count from 1, and may overflow into the next.
#[derive(Clone, Copy, Default)]
pub(crate) struct Civil {
    pub year: i64,
    pub month: i64,
    pub day: i64,
    pub hour: i64,
    pub minute: i64,
    pub second: i64,
}

impl Civil {
    pub(super) fn from_seconds(seconds: i64) -> Civil {
        let (days, clock) = (seconds.div_euclid(DAY) + DAYS_TO_1970, seconds.rem_euclid(DAY));
        let (era, day) = (days.div_euclid(DAYS_PER_ERA), days.rem_euclid(DAYS_PER_ERA));
        let year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365;
        let day = day - (365 * year + year / 4 - year / 100);
        let month = (5 * day + 2) / 153;
        Civil {
            year: era * 400 + year + i64::from(month >= 10),
            month: (month + 2) % 12 + 1,
            day: day - (153 * month + 2) / 5 + 1,
            hour: clock / 3600,
            minute: clock / 60 % 60,
            second: clock % 60,
        }
    }

    pub(super) fn to_seconds(self) -> i64 {
        (self.days() * i128::from(DAY) + i128::from(self.hour * 3600 + self.minute * 60 + self.second)) as i64
    }

    /// Since 1970.
    fn days(&self) -> i128 {
        let months = i128::from(self.year) * 12 + i128::from(self.month) - 3;
        let (year, month) = (months.div_euclid(12), months.rem_euclid(12));
        let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
        year * 365 + leap_days + (153 * month + 2) / 5 + i128::from(self.day) - 1 - i128::from(DAYS_TO_1970)
    }

    /// Sunday is 0.
    pub(super) fn weekday(&self) -> i64 {
        (self.days() + 4).rem_euclid(7) as i64
    }

    pub(super) fn year_day(&self) -> i64 {
        (self.days() - Civil { month: 1, day: 0, ..*self }.days()) as i64
    }
}
