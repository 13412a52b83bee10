from schemas.alerts import Alert


def alert(number, **fields):
    plain = {
        "id": f"item-{number}",
        "alert_id": f"alert-{number}",
        "cause": "low_level",
        "level": 1,
        "title": f"Titel {number}",
        "raised_at": "2027-01-01T00:00:00Z",
    }
    return Alert.model_validate(plain | fields)
